"""Starts and endings, on a stand-in engine that can be told to misbehave."""

import json
import os
import re
import signal
import socket
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lsgctl.serve.network import free_port
from tests.support.serving import MOCK_ENGINE, Served, eventually, fetch, is_gone, lsgctl

pytestmark = pytest.mark.slow
RECIPE = "schema: 1\nengine: sglang@0.5.23\nmodel: {path: .}\nargs:\n  device: cpu\n"


@pytest.fixture
def recipe(write, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", MOCK_ENGINE)
    return write(RECIPE, whole=False)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_lsgctl(recipe, ending):
    with Served(recipe) as served:
        pids = served.ready().ask()["pids"]
        served.process.send_signal(ending)
        assert served.process.wait(30) == (-ending if ending == signal.SIGKILL else 0)
        eventually(lambda: all(map(is_gone, pids)))


def test_a_crash_is_reported_and_leaves_no_worker(recipe):
    with Served(recipe) as served:
        server, worker = served.ready().ask()["pids"]
        os.kill(server, signal.SIGKILL)
        assert served.process.wait(30) == 1
        assert "died (killed by SIGKILL)" in served.output
        assert is_gone(worker)


def test_a_stop_lets_a_running_request_finish(recipe):
    with Served(recipe) as served, ThreadPoolExecutor() as threads:
        answer = threads.submit(served.ready().ask, "/slow")
        time.sleep(0.4)
        served.process.terminate()
        assert answer.result()["pids"]
        assert served.process.wait(30) == 0


def test_a_drain_has_a_deadline(recipe):
    with Served(recipe, "--drain-timeout", "0.5", MOCK="hangs") as served:
        pids = served.ready().ask()["pids"]
        served.process.terminate()
        assert served.process.wait(20) == 0
        assert all(map(is_gone, pids))


@pytest.mark.parametrize("mode", ["fails", "loses-its-port"])
def test_a_failed_start_shows_its_cause_alone(recipe, mode):
    done = lsgctl("serve", recipe, "--set", f"args.port={free_port()}", MOCK=mode)
    assert done.returncode == 1
    assert ": the real cause" in done.stderr
    assert "noise" not in done.stderr


def test_detach_ps_logs_stop_and_the_lock_file_keep_a_secret(recipe, write):
    write(RECIPE + "  api-key: !secret env:MY_KEY\n  served-model-name: a b;$(c)\n", whole=False)
    port = free_port()
    started = lsgctl("serve", recipe, "-d", "--set", f"args.port={port}", MY_KEY="hunter2hunter2", SGLANG_LOG_MS="1")
    try:
        assert started.stdout.strip() == f"http://127.0.0.1:{port}", started.stderr
        assert "SGLANG_LOG_MS=1 is inherited from the shell" in started.stderr
        seen = json.loads(fetch(started.stdout.strip()))
        assert {"hunter2hunter2", "a b;$(c)"} <= set(seen["argv"])
        assert seen["env"]["SGLANG_HOST_IP"] == "127.0.0.1"
        assert [run["state"] for run in json.loads(lsgctl("ps", "--format", "json").stdout)] == ["ready"]
        log = lsgctl("logs").stdout
        assert "server_args" in log
    finally:
        assert lsgctl("stop", "--all").returncode == 0
    assert all(map(is_gone, seen["pids"]))
    stored = [path.read_text() for path in Path(os.environ["XDG_STATE_HOME"]).rglob("*") if path.is_file()]
    assert not any("hunter2" in text for text in [started.stderr, log, *stored])
    with Served(re.search(r"Lock file: (.+)", started.stderr)[1], MY_KEY="hunter2hunter2") as again:
        repeated = again.ready().ask()
    assert sorted(repeated["argv"]) == sorted(word.replace(str(port), str(again.port)) for word in seen["argv"])
    assert repeated["env"]["SGLANG_LOG_MS"] == "1"


def refusal(*arguments, **env):
    done = lsgctl("serve", *arguments, **env)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def test_a_busy_port(recipe):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        assert "already in use" in refusal(recipe, "--set", f"args.port={holder.getsockname()[1]}")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "model.path=/no/such/model"], "/no/such/model does not exist"),
        (["--set", "args.contxt-length=1"], "context-length"),
        (["--engine", "sglang@0.5.18"], "has sglang 0.5.23"),
        (["--python", "/no/python"], "cannot run the engine's interpreter"),
    ],
)
def test_bad_input(recipe, options, cause):
    assert cause in refusal(recipe, "--set", f"args.port={free_port()}", *options)


def test_no_engine_installed(recipe, tmp_path):
    venv.create(tmp_path / "bare")
    options = ["--python", tmp_path / "bare/bin/python", "--set", f"args.port={free_port()}"]
    message = refusal(recipe, *options, PYTHONPATH="")
    assert "r.yaml:2" in message
    assert "sglang is not installed" in message


def test_no_compiler(recipe, tmp_path):
    options = ["--engine", "hybrid", "--set", f"args.port={free_port()}"]
    assert "compiler" in refusal(recipe, *options, CXX="/no/g++", XDG_CACHE_HOME=str(tmp_path))


def test_sglangs_router_finds_every_role(recipe, write):
    write(RECIPE + "roles:\n  prefill: {replicas: 2}\n  decode: {}\n", whole=False)
    with Served(recipe) as served:
        served.ready()
        eventually(lambda: served.ask("/workers")["total"] == 3)
        workers = served.ask("/workers")["workers"]
        assert sorted(each["worker_type"] for each in workers) == ["decode", "prefill", "prefill"]
        processes = served.descendants()
    eventually(lambda: all(is_gone(each.pid) for each in processes))
