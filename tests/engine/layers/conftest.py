import pytest
import torch
from lsg_engine import placement
from lsg_engine.cpu import Workers, isa


@pytest.fixture(scope="module", params=isa.available())
def workers(request):
    return Workers(placement.plan(3), power_saving=True, isa=request.param)


@pytest.fixture(autouse=True)
def sglang_on_a_cpu(monkeypatch):
    """SGLang's layers, with their plain torch code uncompiled, even if this host has a GPU."""
    from sglang.kernels import fused_op
    from sglang.srt.layers.rotary_embedding import base
    from sglang.srt.mem_cache import memory_pool
    from sglang.srt.runtime_context import get_context

    monkeypatch.setattr(base, "_is_cpu", True)
    monkeypatch.setattr(memory_pool, "_is_cuda", False)
    monkeypatch.setattr(fused_op, "_platform_key", str)
    torch.manual_seed(0)
    with get_context().override_server_args(device="cpu"), torch.compiler.set_stance("force_eager"), torch.no_grad():
        yield
