"""Failures after loading: public reports, and the siblings that share their facts."""

import pytest

from lsgctl.expressions.facts import Facts
from lsgctl.expressions.unknown import UNKNOWN
from lsgctl.lint import lint
from lsgctl.lint.examples import Example, recipe_of
from tests.support.launches import records


def fact(name, **parts):
    example = Example("", {"bad": {"engine": "sglang@0.5.23", **parts}})
    return Facts(recipe_of(example.bad)).value(name)


@pytest.mark.parametrize("report", records("lint-reports"), ids=lambda report: report["id"])
def test_a_reported_failure_is_foreseen_and_its_remedy_passes(report):
    found = [each for each in lint(recipe_of(report["recipe"])) if each.rule == report["rule"]]
    named = [each for each in found if all(name in each.message for name in report["names"])]
    assert report["expect"] in {each.severity for each in named}
    if "mended" in report:
        mended = lint(recipe_of(report["recipe"] | report["mended"]))
        assert [each.message for each in mended if each.severity == "error"] == []


@pytest.mark.parametrize(
    ("parts", "states"),
    [
        ({}, 5),
        ({"args": {"disable-radix-cache": True}}, 1),
        ({"args": {"disable-overlap-schedule": True}}, 3),
        ({"args": {"mamba-radix-cache-strategy": "extra_buffer", "disable-overlap-schedule": True}}, 4),
        ({"args": {"mamba-radix-cache-strategy": "extra_buffer_lazy"}}, 4),
        ({"env": {"SGLANG_OPT_MAMBA_SKIP_DECODE_LOCK": 1}}, 4),
        ({"engine": "sglang@0.5.12", "args": {"mamba-scheduler-strategy": "extra_buffer"}}, 5),
        ({"engine": "sglang@0.5.12"}, UNKNOWN),
        ({"model": "dense"}, UNKNOWN),
    ],
)
def test_the_states_that_a_request_reserves(parts, states):
    assert fact("states_per_request", **{"model": "linear", "hardware": {"gpu": "H100"}, **parts}) == states


@pytest.mark.parametrize(
    ("hardware", "parts", "share"),
    [
        ({"gpu": ["RTX 5090", "RTX 3090"]}, {}, 0.75),
        ({"gpu": "RTX 3090", "gpus": 2, "used_vram_gb": [6, 0]}, {}, 0.75),
        ({"gpu": ["RTX 3060", "RTX 3090", "RTX 4090"]}, {"env": {"CUDA_VISIBLE_DEVICES": "1,2"}}, 1),
        ({"gpu": ["RTX 3090", "RTX 3090", "RTX 3060"]}, {}, 1),
        ({"gpu": ["RTX 3090", "RTX 3090", "RTX 3060", "RTX 3060"]}, {"args": {"tp-size": 2, "dp-size": 2}}, UNKNOWN),
    ],
)
def test_only_the_cards_of_one_server_count_as_unequal(hardware, parts, share):
    assert fact("least_vram_share", **{"hardware": hardware, "args": {"tp-size": 2}, **parts}) == share


@pytest.mark.parametrize(
    ("gpu", "args", "kernels"),
    [
        ("H200", {}, {"flashmla_sparse", "fa3"}),
        ("H200", {"kv-cache-dtype": "fp8_e4m3"}, {"flashmla_kv"}),
        ("B200", {}, {"trtllm"}),
        ("B200", {"kv-cache-dtype": "bf16", "dsa-decode-backend": "tilelang"}, {"flashmla_sparse", "tilelang"}),
        ("RTX 5090", {"attention-backend": "triton"}, set()),
    ],
)
def test_the_kernels_of_sparse_attention(gpu, args, kernels):
    assert fact("sparse_kernels", model="dsa", hardware={"gpu": gpu}, args=args) == kernels
