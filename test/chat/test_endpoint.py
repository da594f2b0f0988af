"""The client against a mock server on loopback."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from s_agent_ros.chat.chat import connect
from s_agent_ros.chat.messages import Message
from s_agent_ros.errors import ModelError

HELLO = [Message("user", "Hello")]
COMPLETION = {"choices": [{"message": {"role": "assistant", "content": "{}"}}]}


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append((self.headers["Authorization"], body))
            if not mock.replies:
                mock.released.wait()
                return
            status, reply = mock.replies.pop(0)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.requests, mock.replies, mock.released = [], [], threading.Event()
        mock.chat = connect("m", f"http://127.0.0.1:{mock.server_port}/v1", "TEST_KEY", "cpu")
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.released.set()
        mock.shutdown()


def test_the_request_holds_the_key_the_schema_and_the_picture(server, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "secret")
    server.replies = [(200, COMPLETION)]
    shown = Message("user", "Look", (np.zeros((8, 8, 3), np.uint8),))
    assert server.chat([shown], {"type": "object"}, 30) == "{}"
    ((authorization, body),) = server.requests
    assert authorization == "Bearer secret"
    assert body["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert body["messages"][0]["content"][0]["image_url"]["url"].startswith("data:image/jpeg")


def test_a_key_meant_for_another_service_is_not_sent(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for openai only")
    server.replies = [(200, COMPLETION)]
    server.chat(HELLO, {}, 30)
    assert server.requests[0][0] == "Bearer none"


def test_a_server_that_refuses_the_schema_is_asked_without_it(server):
    server.replies = [(400, {"error": "no response_format"}), (200, COMPLETION)]
    assert server.chat(HELLO, {}, 30) == "{}"
    assert "response_format" not in server.requests[1][1]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, {"error": "bad key secret"}), r"bad key \*\*\*"),
        ((500, b"oops"), "refused"),
        ((200, b"<html>"), "not a chat completion"),
        ((200, {"choices": []}), "not a chat completion"),
        (None, "did not reply"),
    ],
)
def test_a_failing_server_is_a_model_error(server, monkeypatch, reply, cause):
    monkeypatch.setenv("TEST_KEY", "secret")
    server.replies = [reply] if reply else []
    with pytest.raises(ModelError, match=cause):
        server.chat(HELLO, {}, 30 if reply else 0.2)


def test_a_dead_server_ends_in_failure_notes_and_a_gap(s_agent, tmp_path):
    (tmp_path / "room.json").write_text(
        '{"objects": [{"class": "sofa", "center_3d": [0, 0, 0], "extent": [2, 1, 1]}]}'
    )
    s_agent("import", tmp_path / "room.json", "--map", tmp_path / "map.db")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        port = not_listening.getsockname()[1]
        config = f"planner: {{model: m, endpoint: 'http://127.0.0.1:{port}/v1'}}"
        (tmp_path / "config.yaml").write_text(config)
        options = "--map", tmp_path / "map.db", "--config", tmp_path / "config.yaml", "--json"
        assert s_agent("ask", *options, "How long is the sofa?").status == 0
        outcome = s_agent("ask", *options, "Is the sofa comfortable?")
    assert outcome.status == 3
    notes = [step["failure_note"] for step in json.loads(outcome.out)["steps"][-3:]]
    assert all("cannot be reached" in note for note in notes)
