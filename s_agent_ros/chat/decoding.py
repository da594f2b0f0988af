"""Greedy decoding in which only tokens that keep the reply valid are allowed."""

import inspect
import time
from itertools import takewhile
from typing import Any

import llguidance
import numpy as np
import torch
import transformers

MAX_REPLY_TOKENS = 600


class Guide:
    """Holds one reply to a JSON schema."""

    def __init__(self, tokenizer: llguidance.LLTokenizer, schema: dict[str, Any]) -> None:
        style: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = llguidance.LLMatcher.grammar_from_json_schema(schema, overrides=style)
        self._matcher = llguidance.LLMatcher(tokenizer, grammar, log_level=0)
        self.tokens: list[int] = []

    @property
    def is_done(self) -> bool:
        return self._matcher.is_accepting()

    def take_best(self, scores: torch.Tensor) -> int:
        bits = np.frombuffer(self._matcher.compute_bitmask(), np.uint8)
        banned = torch.from_numpy(np.unpackbits(bits, bitorder="little")[: len(scores)] == 0)
        return self._take([int(scores.masked_fill(banned.to(scores.device), -torch.inf).argmax())])[
            0
        ]

    def take_forced(self) -> list[int]:
        """The tokens that leave the model no choice, such as the rest of a key."""
        return self._take(self._matcher.compute_ff_tokens())

    def _take(self, tokens: list[int]) -> list[int]:
        self._matcher.consume_tokens(tokens)
        self.tokens += tokens
        return tokens


class Decoder:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._config = model.config.get_text_config()
        layers = set(getattr(self._config, "layer_types", None) or ["full_attention"])
        # A recurrent layer cannot be rewound, and Qwen keeps its positions outside the cache.
        self._can_rewind = layers == {"full_attention"} and not hasattr(model.model, "rope_deltas")
        # transformers 5 is renaming it.
        is_renamed = "cache" in inspect.signature(model.forward).parameters
        self._cache_argument = "cache" if is_renamed else "past_key_values"
        self._cached_tokens: list[int] = []
        self._cache: Any = None

    @torch.inference_mode()
    def run(self, inputs: Any, guide: Guide, timeout_s: float) -> None:
        """Until the guide is done, or the time or the tokens are used up."""
        if self._can_rewind and "pixel_values" not in inputs:
            self._continue(inputs["input_ids"][0].tolist(), guide, time.monotonic() + timeout_s)
            return

        def choose(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            chosen = torch.full_like(scores, -torch.inf)
            chosen[0, guide.take_best(scores[0])] = 0
            return chosen

        self._model.generate(
            **inputs,
            do_sample=False,
            max_new_tokens=MAX_REPLY_TOKENS,
            max_time=timeout_s,
            logits_processor=[choose],
            stopping_criteria=[lambda *_, **__: guide.is_done],
        )

    def _continue(self, prompt: list[int], guide: Guide, deadline_s: float) -> None:
        """Several times faster: it keeps what the last prompt shares, and skips forced tokens."""
        pairs = zip(self._cached_tokens, prompt[:-1], strict=False)
        shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        if not shared:
            self._cache = transformers.DynamicCache(config=self._config)
        elif surplus := len(self._cached_tokens) - shared:
            self._cache.crop(-surplus)
        # Empty until the end, so that a fault on the way leaves no cache to be trusted.
        cached, self._cached_tokens = prompt[:shared], []
        pending = prompt[shared:] + guide.take_forced()
        while (
            not guide.is_done
            and len(guide.tokens) < MAX_REPLY_TOKENS
            and time.monotonic() < deadline_s
        ):
            input_ids = torch.tensor([pending], device=self._model.device)
            output = self._model(
                input_ids=input_ids,
                use_cache=True,
                logits_to_keep=1,
                **{self._cache_argument: self._cache},
            )
            cached += pending
            pending = [guide.take_best(output.logits[0, -1]), *guide.take_forced()]
        self._cached_tokens = cached
