"""The public way to measure, on the stand-in server."""

from pathlib import Path

import pytest

from lsgctl.ab import Meter, Traffic
from lsgctl.ab.meter import launch_key
from lsgctl.host import Host
from lsgctl.recipe import load
from tests.support.serving import MOCK_ENGINE

HEAD = "schema: 1\nengine: sglang@0.5.23\nmodel: {path: .}\n"


def test_only_what_is_launched_tells_recipes_apart(write, monkeypatch):
    def key(text, python=None):
        return launch_key(load(write(HEAD + text, whole=False)), python, Host((), 2, 1, 1, 1, 1))

    first = key("args: {device: cpu, tp-size: 2}")
    assert key("# A comment.\ndescription: other\nargs: {tp_size: 2, device: cpu, port: 1234}") == first
    others = {key("args: {device: cpu}"), key("args: {device: cpu, tp-size: 2}", "other-python")}
    monkeypatch.setenv("LK_THREADS", "3")
    assert len({first, *others, key("args: {device: cpu, tp-size: 2}")}) == 4


@pytest.mark.slow
def test_a_launch_is_measured_once_for_each_label(write, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", MOCK_ENGINE)
    recipe, traffic = load(write(HEAD + "args: {device: cpu}", whole=False)), Traffic(requests=2, output_tokens=2)
    with Meter(Path("out")) as meter:
        first = meter.measure(recipe, traffic)
    with Meter(Path("out")) as meter:
        assert meter.measure(recipe, traffic) == first
        assert meter.measure(recipe, traffic, "again").at(1).started > first.at(1).started
    assert [sample.output_tokens for sample in first.at(1).samples] == [2, 2]
