import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lsgctl.ab.client import Client
from lsgctl.ab.records import ArmFailure
from lsgctl.ab.workload import Traffic
from lsgctl.serve.network import free_port

PROMPT = [{"prompt": "a", "max_tokens": 2}]


def token(ids, count, ending=None):
    return {"output_ids": ids, "meta_info": {"completion_tokens": count, "finish_reason": ending and {"type": ending}}}


@pytest.fixture
def server():
    """Answers each POST with `events`, where a number is a pause, and keeps the requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            running.requests.append((self.path, self.headers["Authorization"], body))
            self.send_response(running.status)
            self.end_headers()
            for event in running.events:
                if isinstance(event, float):
                    time.sleep(event)
                else:
                    self.wfile.write(event if isinstance(event, bytes) else f"data: {json.dumps(event)}\n\n".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.status, running.url = [], 200, f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.mark.parametrize("last_ids", [[8], [7, 8]], ids=["only the new ids", "all ids so far"])
def test_each_session_is_sent_once_and_its_tokens_are_timed(server, last_ids, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    server.events = [0.05, token([7], 1), 0.05, token(last_ids, 2, "length"), b"data: [DONE]\n\n"]
    samples = Client(server.url, "key", 30).send(Traffic(), [PROMPT] * 5, 3).samples
    assert sorted(each.key for each in samples) == [f"{number}.0" for number in range(5)]
    assert {(each.output, each.output_tokens, each.error) for each in samples} == {("7 8", 2, None)}
    assert all(0.05 <= each.ttft <= each.latency and each.latency >= 0.1 for each in samples)
    sampling = {"max_new_tokens": 2, "temperature": 0, "ignore_eos": True}
    assert (
        server.requests == [("/generate", "Bearer key", {"text": "a", "sampling_params": sampling, "stream": True})] * 5
    )


def test_a_conversation_goes_on_from_the_models_own_answer(server):
    server.events = [
        {"choices": [{"delta": {"role": "assistant", "content": None}}]},
        {"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]},
        {"choices": [], "usage": {"completion_tokens": 1, "prompt_tokens": 9}},
    ]
    turns = [{"messages": [{"role": "user", "content": text}], "max_tokens": 5} for text in "ab"]
    samples = Client(server.url, None, 30).send(Traffic(), [turns], 1).samples
    assert [(each.output_tokens, each.prompt_tokens, each.error) for each in samples] == [(1, 9, None)] * 2
    path, key, body = server.requests[1]
    assert (path, key, [each["content"] for each in body["messages"]]) == (
        "/v1/chat/completions",
        None,
        ["a", "Hi", "b"],
    )


@pytest.mark.parametrize(
    ("status", "events", "cause"),
    [
        (200, [token([7], 1)], "the response was cut short"),
        (200, [token([7], 1, "abort")], "the server aborted the request"),
        (200, [{"error": {"message": "too long"}}], "too long"),
        (200, [b"data: {half\n"], "JSONDecodeError"),
        (400, [b'{"object": "error", "message": "too long"}'], "too long"),
        (401, [b'{"error": "Unauthorized"}'], "Unauthorized"),
        (503, [], "Service Unavailable"),
    ],
)
def test_a_failed_request_keeps_its_cause(server, status, events, cause):
    server.status, server.events = status, events
    (sample,) = Client(server.url, None, 30).send(Traffic(), [PROMPT], 1).samples
    assert cause in sample.error


def test_a_silent_server_is_given_up(server):
    server.events = [token([7], 1), 2.0]
    with pytest.raises(ArmFailure, match="stalled"):
        Client(server.url, None, 0.2).send(Traffic(), [PROMPT] * 2, 2)


def test_a_server_that_is_not_there_is_named(cli):
    result = cli("bench", "--url", f"http://127.0.0.1:{free_port()}", "--requests", "2")
    assert (result.status, "2 of 2 requests failed" in result.err, "Cannot connect" in result.err) == (1, True, True)


def test_progress_counts_the_requests(server, cli, monkeypatch):
    monkeypatch.setattr("lsgctl.serve.display._REPEAT_SECONDS", -1)
    server.events = [token([7], 1), token([8], 2, "length")]
    lines = cli("bench", "--url", server.url, "--requests", "2", "--concurrency", "1").err.splitlines()
    assert [line.partition("measuring: ")[2] for line in lines if "measuring: " in line] == ["1 request", "2 requests"]
