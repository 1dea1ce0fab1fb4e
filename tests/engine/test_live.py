"""Settings that change while the engine runs: who may ask, and that the results stay right."""

import json
from pathlib import Path

import pytest
from lsg_engine import placement
from lsg_engine.live import LiveSettings
from lsg_engine.settings import SettingError, Settings

from tests.support.rig import GPU_OR_EMULATOR, routing


@pytest.fixture
def live(tmp_path, monkeypatch):
    monkeypatch.setenv("LSG_STATUS_DIR", str(tmp_path))
    monkeypatch.setenv("LSG_LIVE_SETTINGS", "1")
    monkeypatch.setenv("LK_THREADS", "5")
    taken = []
    watcher = LiveSettings.if_asked_for(lambda: ["LK_THREADS"], lambda settings: taken.append(settings.threads))

    def ask(request, mode=0o600):
        (written := tmp_path / "next").write_text(json.dumps(request))
        written.chmod(mode)
        written.replace(tmp_path / "changes.json")
        assert (watcher.look(), watcher.look()) == (True, False)
        return watcher.report().get("refused") or taken.pop()

    return ask


def test_an_ordinary_server_takes_no_changes(monkeypatch):
    monkeypatch.setenv("LSG_STATUS_DIR", str(Path.cwd()))
    assert LiveSettings.if_asked_for(list, print) is None


@pytest.mark.parametrize(
    ("settings", "outcome"),
    [
        ({"LK_THREADS": "2"}, 2),
        ({"LK_THREADS": None}, None),
        ({}, 5),
        ({"LK_THREADS": "0"}, "LK_THREADS='0' is not valid: expected a whole number, 1 or more"),
        ({"LK_THREADS": "2", "LSG_QUANTIZE": "fp8"}, "LSG_QUANTIZE cannot change while the server runs"),
        ({"LK_THREADS": 2}, "the request is damaged"),
        ([], "the request is damaged"),
    ],
)
def test_a_request_is_taken_whole_or_not_at_all(live, settings, outcome):
    assert live({"serial": 1, "settings": settings}) == outcome


@pytest.mark.parametrize("mode", [0o620, 0o602])
def test_a_file_that_others_may_write_is_refused(live, mode):
    assert live({"serial": 1, "settings": {}}, mode) == "another user could have written the request"


@pytest.mark.parametrize("device", ["cpu", GPU_OR_EMULATOR])
def test_the_team_grows_and_shrinks_between_steps(rig_on, device):
    pool = rig_on(device)
    for threads, binding in (1, "CPU_CORE"), (5, "NUMA_NODE"), (2, "CPU_CORE"):
        pool.runtime.change(pool.runtime.settings, placement.plan(threads, binding))
        pool.step(routing(7, 4))  # It checks the result.
        names = [each.read_text() for each in Path("/proc/self/task").glob("*/comm")]
        assert (pool.runtime.settings.threads, names.count("lsg-expert\n") >= threads - 1) == (threads, True)


def test_a_new_share_wins_over_the_request_that_a_graph_would_repeat(rig_on):
    pool = rig_on(GPU_OR_EMULATOR, LSG_PCIE_SHARE="auto", LSG_PREFILL_BUFFER_MB=1)
    launched, seats = pool.runtime.settings, pool.runtime.workers.placement
    pool.runtime.change(Settings(pcie_share=0.25), seats)
    pool.runtime.settings = launched
    pool.step([list(range(8))])
    assert (pool.counters.fetches, pool.counters.cpu_experts) == (2, 6)
    with pytest.raises(SettingError, match="other CUDA graphs"):
        pool.runtime.change(Settings(pcie_share=0), seats)
    assert "LSG_PCIE_SHARE" not in rig_on(GPU_OR_EMULATOR, LSG_PCIE_SHARE=0).runtime.live_settings


def test_a_new_window_holds_from_the_next_step(rig_on):
    pool = rig_on("cpu")
    pool.runtime.change(Settings(pcie_share=0, pool_window=8), pool.runtime.workers.placement)
    assert (pool.step([[3]]), pool.step([[3]])) == (set(), {3})
