"""SGLang's own model classes, loaded from small checkpoints by its own loader. Only their MoE blocks are run."""

from dataclasses import replace

import pytest
import torch

from lsgctl.serve.records.status import loading_progress
from tests.support import tiny_models
from tests.support.stages import as_stage
from tests.support.tiny_models import EXPERTS, HIDDEN

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def errors(found, want):
    return (found.cpu() - want).norm(dim=1) / want.norm(dim=1)


@pytest.mark.parametrize(
    ("write", "options", "format"),
    [
        (tiny_models.glm_5_2, {}, "nvfp4"),
        (tiny_models.glm_5_2, {"quantised": False}, "bf16"),
        (tiny_models.gpt_oss, {}, "mxfp4"),
        (tiny_models.gpt_oss, {"quantised": False}, "bf16"),
        (tiny_models.qwen3, {}, "fp8"),
        (tiny_models.qwen3, {"fp8": False}, "fp16"),
    ],
)
def test_a_block_matches_transformers(load, tmp_path, write, options, format):
    reference = write(tmp_path, **options).model.layers[1].mlp
    # Fused, GLM's shared expert would become one more routed expert, although it has another format.
    block = load(enforce_shared_experts_fusion=True).model.layers[1].mlp
    store = block.experts.quant_method.store
    assert (store.spec.formats.name, store.experts) == (format, EXPERTS)
    x = torch.randn(40, HIDDEN).to(store.spec.dtype)
    want = reference(x.float()[None])
    want = (want[0] if isinstance(want, tuple) else want)[0]
    assert errors(block(x.to(DEVICE)), want).quantile(0.8) < 0.015  # Rounding may change a token's last expert.


@pytest.mark.parametrize("runner", ["flashinfer_mxfp4", "flashinfer_trtllm", "triton_kernel", "marlin", "deep_gemm"])
def test_the_runner_of_other_layers_pads_and_routes_nothing_of_the_engines(load, tmp_path, runner):
    from sglang.srt.layers.moe.utils import MoeRunnerBackend
    from sglang.srt.runtime_context import get_flags

    if runner not in [each.value for each in MoeRunnerBackend]:
        pytest.skip("this release has no such runner")
    reference = tiny_models.gpt_oss(tmp_path, hidden=320).model.layers[1].mlp
    x = torch.randn(40, 320).bfloat16()
    with get_flags().moe.override(runner_backend=MoeRunnerBackend(runner)):
        found = load().model.layers[1].mlp(x.to(DEVICE))
    assert errors(found, reference(x.float()[None])[0][0]).quantile(0.8) < 0.015


@pytest.mark.parametrize("quantised", [True, False])
def test_two_ranks_of_gpt_oss_add_up_to_one(load, tmp_path, monkeypatch, quantised):
    """Its MXFP4 shards are uneven, and only one rank may add the last bias."""
    from sglang.srt.layers.moe.topk import StandardTopKOutput
    from sglang.srt.runtime_context import get_parallel

    monkeypatch.setattr("sglang.srt.models.gpt_oss.LogitsProcessor", torch.nn.Identity)  # It needs a process group.
    tiny_models.gpt_oss(tmp_path, quantised)
    weights, ids = torch.rand(9, EXPERTS, device=DEVICE).topk(4)
    x, routing = torch.randn(9, HIDDEN, device=DEVICE).bfloat16(), StandardTopKOutput(weights, ids.int(), None)
    whole, parts = load().model.layers[1].mlp.experts(x, routing).float().cpu(), 0
    for rank in (0, 1):
        place = {"size": 2, "rank": rank, "group": None}
        sharding = {f"{kind}_{key}": value for kind in ("tp", "attn_tp", "moe_tp") for key, value in place.items()}
        with get_parallel().override(**sharding):
            experts = load().model.layers[1].mlp.experts
        parts += experts(x, routing).float()
    assert errors(parts, whole).max() < 0.015


@pytest.mark.parametrize("quantised", [True, False])
@pytest.mark.parametrize("stage", [0, 1])
def test_a_stage_of_gpt_oss_loads_its_own_layer_alone(load, tmp_path, session, quantised, stage):
    reference = tiny_models.gpt_oss(tmp_path, quantised).model.layers[stage].mlp
    with as_stage(stage):
        block = load().model.layers[stage].mlp
    assert sum(session._describe()["layers"].values()) == 1
    x = torch.randn(40, HIDDEN).bfloat16()
    assert errors(block(x.to(DEVICE)), reference(x.float()[None])[0][0]).quantile(0.8) < 0.015


@pytest.mark.parametrize(("format", "loss"), [("fp8", 0.06), ("int4", 0.2), ("nvfp4", 0.2), ("mxfp4", 0.25)])
def test_experts_are_quantised_as_they_load(load, tmp_path, session, format, loss):
    session.runtime.settings = replace(session.runtime.settings, quantize=format)
    reference = tiny_models.qwen3(tmp_path, fp8=False).model.layers[1].mlp
    block = load().model.layers[1].mlp
    assert block.experts.quant_method.store.spec.formats.name == format
    x = torch.randn(40, HIDDEN).half()
    assert errors(block(x.to(DEVICE)), reference(x.float()[None])[0]).median() < loss


def test_progress_counts_every_tensor(load, tmp_path, session):
    tiny_models.qwen3(tmp_path)
    load()
    assert session._describe()["progress"] == {"done": 2 * EXPERTS * 6, "total": 2 * EXPERTS * 6}
    assert loading_progress([session._describe() | {"state": "loading"}]) == "100% of the experts"
