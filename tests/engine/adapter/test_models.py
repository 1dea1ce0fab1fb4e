"""SGLang's own model classes, loaded from small checkpoints by its own loader. Only their MoE blocks are run."""

from dataclasses import replace

import pytest
import torch
from lsg_engine.settings import Settings

from lsgctl.serve.status import loading_progress
from tests.support import tiny_models
from tests.support.tiny_models import EXPERTS, HIDDEN

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture
def session():
    from lsg_engine.adapter.session import Rank, Session

    session = Session(Rank())
    session.start(Settings(power_saving=True, pool_slots=4), torch.device(DEVICE))
    yield session
    session.runtime.close()
    assert session._describe()["pool"]  # Its status thread goes on asking.


@pytest.fixture
def load(session, tmp_path, monkeypatch):
    from lsg_engine.adapter.hooks import _Hooks
    from sglang.srt import distributed
    from sglang.srt.configs.device_config import DeviceConfig
    from sglang.srt.configs.load_config import LoadConfig
    from sglang.srt.configs.model_config import ModelConfig
    from sglang.srt.layers import quantization
    from sglang.srt.layers.moe.fused_moe_triton.layer import FusedMoE
    from sglang.srt.layers.rotary_embedding import base, factory
    from sglang.srt.model_loader import get_model
    from sglang.srt.runtime_context import SpawnRanks, get_context, get_exec, publish

    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("SGLANG_HOST_IP", "127.0.0.1")
    monkeypatch.setenv("SGLANG_OPT_USE_TILELANG_MHC_PRE", "0")  # V4 would compile kernels that no block needs.
    hooks, make = _Hooks(), FusedMoE.__init__
    hooks._session = session
    monkeypatch.setattr(FusedMoE, "__init__", lambda *args, **kwargs: hooks.make_layer(make, *args, **kwargs))
    if DEVICE == "cpu":  # What stock SGLang offers only with a GPU.
        monkeypatch.setattr(base, "_is_cpu", True)
        monkeypatch.setattr(factory, "get_rope_cpu", lambda *args: factory.get_rope(*args[:8]))
        monkeypatch.setitem(quantization.QUANTIZATION_METHODS, "mxfp4", quantization.Mxfp4Config)

    def load_model(fuse_shared=False):
        config = ModelConfig(str(tmp_path))
        with get_exec().moe.override(enforce_shared_experts_fusion=fuse_shared):
            return get_model(model_config=config, load_config=LoadConfig(), device_config=DeviceConfig(DEVICE)).model

    arguments = {"device": DEVICE, "model_path": str(tmp_path)}
    with get_context().override_server_args(**arguments) as server, torch.no_grad():
        publish(server, role="scheduler", ranks=SpawnRanks(world_rank=0, gpu_id=0))
        distributed.init_distributed_environment(1, 0, f"file://{tmp_path}/ranks", 0, backend="gloo")
        distributed.initialize_model_parallel()
        yield load_model
        distributed.destroy_model_parallel()
        distributed.destroy_distributed_environment()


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
    fused = write is tiny_models.glm_5_2 and format == "bf16"  # Its shared expert becomes one more of the layer's.
    block = load(fused).layers[1].mlp
    store = block.experts.quant_method.store
    assert (store.spec.format.name, store.experts) == (format, EXPERTS + fused)
    x = torch.randn(40, HIDDEN).to(store.spec.dtype)
    want = reference(x.float()[None])
    want = (want[0] if isinstance(want, tuple) else want)[0]
    assert errors(block(x.to(DEVICE)), want).quantile(0.8) < 0.015  # Rounding may change a token's last expert.


@pytest.mark.parametrize("quantised", [True, False])
def test_two_ranks_of_gpt_oss_add_up_to_one(load, tmp_path, monkeypatch, quantised):
    """Its MXFP4 shards are uneven, and only one rank may add the last bias."""
    from sglang.srt.layers.moe.topk import StandardTopKOutput
    from sglang.srt.runtime_context import get_parallel

    monkeypatch.setattr("sglang.srt.models.gpt_oss.LogitsProcessor", torch.nn.Identity)  # It alone wants a real group.
    tiny_models.gpt_oss(tmp_path, quantised)
    weights, ids = torch.rand(9, EXPERTS, device=DEVICE).topk(4)
    x, routing = torch.randn(9, HIDDEN, device=DEVICE).bfloat16(), StandardTopKOutput(weights, ids.int(), None)
    whole, parts = load().layers[1].mlp.experts(x, routing).float().cpu(), 0
    for rank in (0, 1):
        place = {"size": 2, "rank": rank, "group": None}
        sharding = {f"{kind}_{key}": value for kind in ("tp", "attn_tp", "moe_tp") for key, value in place.items()}
        with get_parallel().override(**sharding):
            experts = load().layers[1].mlp.experts
        parts += experts(x, routing).float()
    assert errors(parts, whole).max() < 0.015


def test_deepseek_v4_1s_experts_match_their_definition(load, tmp_path):
    from sglang.srt.layers.moe.topk import StandardTopKOutput

    decoded = tiny_models.deepseek_v4_1(tmp_path)
    experts = load().layers[0].mlp.experts
    x = torch.randn(40, HIDDEN).bfloat16()
    weights, ids = torch.rand(40, EXPERTS).topk(4)
    want = torch.zeros(40, HIDDEN)
    for expert in range(EXPERTS):
        gate, up = (x.float() @ decoded[expert, name].T for name in ("w1", "w3"))
        inner = torch.nn.functional.silu(gate.clamp(max=10)) * up.clamp(-10, 10)
        want += (weights * (ids == expert)).sum(1, keepdim=True) * (inner @ decoded[expert, "w2"].T)
    found = experts(x.to(DEVICE), StandardTopKOutput(weights.to(DEVICE), ids.int().to(DEVICE), None))
    scaling = 1.5 if DEVICE == "cuda" else 1  # Off CUDA, the block around the experts applies it.
    assert errors(found, scaling * want).max() < 0.015


@pytest.mark.parametrize(("format", "loss"), [("fp8", 0.06), ("int4", 0.2), ("nvfp4", 0.2), ("mxfp4", 0.25)])
def test_experts_are_quantised_as_they_load(load, tmp_path, session, format, loss):
    session.runtime.settings = replace(session.runtime.settings, quantize=format)
    reference = tiny_models.qwen3(tmp_path, fp8=False).model.layers[1].mlp
    block = load().layers[1].mlp
    assert block.experts.quant_method.store.spec.format.name == format
    x = torch.randn(40, HIDDEN).half()
    assert errors(block(x.to(DEVICE)), reference(x.float()[None])[0]).median() < loss


def test_too_little_ram_is_an_error_before_any_expert_loads(load, tmp_path, session):
    tiny_models.qwen3(tmp_path)
    session._available = 2**20
    with pytest.raises(MemoryError, match=r"the experts need .* of RAM, and .* is available"):
        load()
    assert session._describe()["progress"]["done"] == 0


def test_progress_counts_every_tensor(load, tmp_path, session):
    tiny_models.qwen3(tmp_path)
    load()
    assert session._describe()["progress"] == {"done": 2 * EXPERTS * 6, "total": 2 * EXPERTS * 6}
    assert loading_progress([session._describe() | {"state": "loading"}]) == "100% of the experts"
