"""Times questions: about known objects, from a cold start, and with a new word."""

import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from s_agent_ros.agent.offline import open_agent
from s_agent_ros.errors import InputError
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.perception.observation import SearchModels
from s_agent_ros.settings import Settings

_QUESTIONS = (
    "How far is {one} from {other}?",
    "How tall is {one}?",
    "Where is {one}?",
    "How many {kind} are there?",
    "Is {one} to my left or my right?",
    "Which {kind} is closest to {one}?",
    "What is closest to {one}?",
    "What is on {one}?",
)
_ROUNDS = 30
_COLD_STARTS = 5


@dataclass(frozen=True)
class Latencies:
    """How long the questions about known objects took."""

    median_ms: float
    p95_ms: float
    median_ms_by_question: dict[str, float]


def time_known_objects(map_path: Path, settings: Settings, models: SearchModels) -> Latencies:
    """Time questions about random objects after one warm-up round, without reusing any answer."""
    objects, random = read_scene(map_path).confirmed_objects, Random(0)
    if len(objects) < 2:
        raise InputError("Fewer than two objects were mapped, so there is nothing to ask about.")
    times_ms: defaultdict[str, list[float]] = defaultdict(list)
    with open_agent(map_path, settings, models) as agent:
        for number in range(1 + _ROUNDS):
            one, other = random.sample(objects, 2)
            words = {"one": one.object_id, "other": other.object_id, "kind": other.class_name}
            for question in _QUESTIONS:
                started_s = time.perf_counter()
                agent.ask(question.format(**words), reuse=False)
                if number > 0:
                    times_ms[question].append(1000 * (time.perf_counter() - started_s))
    median_ms, p95_ms = np.percentile(list(times_ms.values()), (50, 95)).tolist()
    medians_ms = {question: float(np.median(ms)) for question, ms in times_ms.items()}
    return Latencies(median_ms, p95_ms, medians_ms)


def time_cold_start_s(map_path: Path) -> float:
    """Return the median time of `s-agent ask` in a new process."""
    one, other, *_ = read_scene(map_path).confirmed_objects
    question = _QUESTIONS[0].format(one=one.object_id, other=other.object_id)
    command = [sys.executable, "-m", "s_agent_ros", "ask", "--map", str(map_path)]
    times_s = []
    for number in range(_COLD_STARTS):
        started_s = time.perf_counter()
        # Trailing spaces stop the Agent Memory from reusing the previous answer.
        subprocess.run([*command, question + " " * number], check=True, stdout=subprocess.DEVNULL)
        times_s.append(time.perf_counter() - started_s)
    return float(np.median(times_s))


def time_new_word_s(
    word: str, map_path: Path, settings: Settings, models: SearchModels
) -> list[float]:
    """Ask about a word outside the vocabulary twice, and return both times."""
    times_s = []
    models.encoder("thing")
    with open_agent(map_path, settings, models) as agent:
        for _ in range(2):
            started_s = time.perf_counter()
            agent.ask(f"Where is the {word}?", reuse=False)
            times_s.append(time.perf_counter() - started_s)
    return times_s
