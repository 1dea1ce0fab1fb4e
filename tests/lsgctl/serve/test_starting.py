"""Ports, readiness and stalled starts, on the mock engine and SGLang's real router."""

import contextlib
import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import psutil
import pytest

from lsgctl.cluster import Peer
from lsgctl.errors import LsgctlError
from lsgctl.serve import ServerFailure
from lsgctl.serve.launching.hub_cache import Download
from lsgctl.serve.network import answers, free_port
from lsgctl.serve.server import Stopped
from tests.support.serving import eventually, fetch

pytestmark = pytest.mark.slow


@contextlib.contextmanager
def starting(server):
    """Yields the future of a start that is not expected to succeed."""

    def start():
        with contextlib.suppress(Stopped), server:
            pass

    with ThreadPoolExecutor() as threads:
        try:
            future = threads.submit(start)
            eventually(lambda: hasattr(server, "run"))
            yield future
        finally:
            server.stop_asked.set()


def test_a_start_holds_its_port_against_other_users_and_says_when_it_stalls(mock_server, monkeypatch, capsys):
    port = free_port()
    with starting(first := mock_server("stalls", port=port, hang_timeout=0.5)):
        eventually(lambda: first.run.facts.get("note"))
        monkeypatch.setenv("XDG_STATE_HOME", str(Path("another-user").absolute()))
        with pytest.raises(LsgctlError, match="already in use by another server"), mock_server(port=port):
            pass
    assert "warning: the start has shown no progress for 0.5 s while starting the engine" in capsys.readouterr().err
    with mock_server(port=port) as second:
        assert answers(f"{second.url}/health", 30)


def test_another_programs_answer_is_not_readiness(mock_server):
    port = free_port()
    Path("health").touch()
    with (
        starting(mock_server("stalls", port=port)) as start,
        HTTPServer(("127.0.0.1", port), SimpleHTTPRequestHandler) as other,
    ):
        threading.Thread(target=other.serve_forever, args=(0.05,), daemon=True).start()
        with pytest.raises(ServerFailure, match=f"another program took port {port}"):
            start.result(30)
        other.shutdown()


def test_a_router_without_workers_is_not_ready_and_gets_our_timeout(mock_server):
    peers = tuple(Peer(role, f"http://127.0.0.1:{free_port()}") for role in ("prefill", "decode"))
    options = {"role": "router", "peers": peers, "start_timeout": 4000}
    router = mock_server(rest="roles: {prefill: {}, decode: {}}", options=options, hang_timeout=0.5)
    with starting(router) as start:
        eventually(lambda: answers(f"{router.url}/health", 30) or start.done())
        note = router.run.facts.get("note")
        eventually(lambda: router.run.facts.get("note") != note or start.done())
        assert router.run.state == "starting"
        assert "waiting for the router to find its workers" in router.run.facts["note"]
        assert "uri=/readiness" not in router.run.log.read_text()
        commands = [" ".join(each.cmdline()) for each in psutil.Process().children()]
        assert any("--worker-startup-timeout-secs 4000" in command for command in commands)


def test_a_server_on_the_cpu_sees_no_gpu_whatever_the_shell_shows(mock_server, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with mock_server() as server:
        assert json.loads(fetch(server.url))["env"]["CUDA_VISIBLE_DEVICES"] == ""


@pytest.mark.parametrize(
    ("output", "name"),
    [
        ("flashinfer/0.7.2/89/cached_ops/batch_prefill_with_kv_cache_dtype_q_bf16/a.cuda.o", "batch_prefill"),
        ("sglang/jit/sm89/sgl_kernel_jit_gptq_marlin_bf16_t_kFE2M1f/build-1/.staging-2/cuda_0.o", "gptq_marlin"),
        ("lsgctl/engine/tmp_1/gpu-nvfp4-0123456789abcdef.so", "gpu-nvfp4"),
        ("a.o", "a kernel"),
    ],
)
def test_a_busy_compiler_is_named_and_is_no_stall(mock_server, monkeypatch, capsys, output, name):
    monkeypatch.setenv("COMPILER", str(Path(shutil.copy("/bin/sh", "cicc")).absolute()))
    monkeypatch.setenv("OUTPUT", f"/home/me/.cache/{output}")
    monkeypatch.setattr("lsgctl.serve.display._REPEAT_SECONDS", 0)
    shown = []
    with starting(server := mock_server("compiles", hang_timeout=0.5)):
        eventually(lambda: shown.append(capsys.readouterr().err) or f": compiling {name}\n" in "".join(shown))
        (member,) = server._members
        since = member.sampler.seconds
        eventually(lambda: member.sampler.seconds > since + 1.5)
        assert server.run.facts.get("note") is None
        assert server.startup.one_off_seconds > 0


def test_what_a_killed_download_left_is_no_download(tmp_path):
    def blob(name, size, time):
        (path := tmp_path / "blobs" / name).write_bytes(bytes(size))
        os.utime(path, (time, time))

    (tmp_path / "blobs").mkdir()
    blob("whole", 100, 1)
    blob("a.left.incomplete", 20, 1)
    assert Download(tmp_path).bytes_done(since=2) is None
    blob("a.new.incomplete", 3, 3)
    assert Download(tmp_path).bytes_done(since=2) == 103
