"""SmolVLM-256M as the planner. It is too small to plan well, so these test the protocol."""

import json
import os
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from flat import ROOM, ask

from s_agent_ros.agent.model.planner import plan_by_model
from s_agent_ros.agent.model.schema import MOVES
from s_agent_ros.chat.chat import connect
from s_agent_ros.chat.messages import Message

pytestmark = pytest.mark.models

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
HOW_FAR = "How far is the sofa from the sink?"
PAINTS = {"red": (220, 0, 0), "blue": (0, 0, 220)}


def colour_question(paint):
    picture = np.full((64, 64, 3), paint, np.uint8)
    return [Message("user", "What colour is this picture?", (picture,))]


@pytest.fixture(scope="module")
def local():
    return connect(MODEL, "", "UNSET", "cpu")


@pytest.mark.parametrize("question", [HOW_FAR, "Is there room for a laptop on table_1?"])
def test_in_process_every_call_is_valid_and_the_run_ends_in_an_answer_or_a_gap(local, question):
    replies = []

    def recorded(*arguments):
        replies.append(local(*arguments))
        return replies[-1]

    answer = ask(question, ROOM, planner=partial(plan_by_model, recorded, 300), max_steps=8)
    assert replies
    for reply in map(json.loads, replies):
        MOVES[reply["tool"]].model_validate(reply["arguments"])
    assert not any("grounded" in (step.failure_note or "") for step in answer.steps)
    assert answer.mitigation if answer.status == "gap" else answer.evidence
    if question == HOW_FAR:
        assert answer.value == 4


def test_in_process_the_model_sees_a_picture(local):
    sentences = [f"The image is a solid {name}" for name in PAINTS]
    replies = [local(colour_question(paint), {"enum": sentences}, 300) for paint in PAINTS.values()]
    assert list(map(json.loads, replies)) == sentences


def test_a_cached_prefix_changes_no_reply(local):
    schema = {"type": "string", "maxLength": 30}
    first, second = (
        [Message("user", f"Name one kind of {kind}.")] for kind in ("fruit", "vehicle")
    )
    replies = [local(messages, schema, 300) for messages in (first, second, first, first)]
    assert replies[0] == replies[2] == replies[3]


@pytest.fixture
def served():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--host=127.0.0.1"]
    command += [f"--port={port}", "--device=cpu", "--dtype=float32"]
    with subprocess.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.5)
        yield connect(MODEL, f"http://127.0.0.1:{port}/v1", "UNSET", "cpu")
        server.kill()


def test_behind_a_real_server_every_reply_is_a_call_or_a_failure_note(served):
    """This server ignores the schema, and the model cannot keep to one unaided."""
    replies = []

    def recorded(*arguments):
        replies.append(served(*arguments))
        return replies[-1]

    answer = ask(HOW_FAR, ROOM, planner=partial(plan_by_model, recorded, 300), max_steps=4)
    assert any(replies), answer.steps[-1].failure_note
    assert all(step.conclusion or step.failure_note for step in answer.steps)
    assert answer.mitigation if answer.status == "gap" else answer.value == 4
