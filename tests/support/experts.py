"""Random experts and batches."""

from dataclasses import replace

import torch
from lsg_engine import reference
from lsg_engine.formats import WHOLE, AsymmetricInt4, Bf16, Fp8, Fp16, Int4, Mxfp4, Nvfp4
from lsg_engine.formats.gguf.blocks import GgufFormat
from lsg_engine.spec import ExpertWeights
from lsg_engine.store import HostStore

from tests.support.gguf_blocks import random_rows

FORMATS = {
    "bf16": Bf16(),
    "fp16": Fp16(),
    "fp8-block-128": Fp8(),
    "fp8-block-32": Fp8(block_rows=32, block_cols=32),
    "fp8-channel": Fp8(block_rows=1, block_cols=WHOLE),
    "fp8-tensor": Fp8(block_rows=WHOLE, block_cols=WHOLE),
    "mxfp4": Mxfp4(),
    "nvfp4": Nvfp4(),
    "int4-32": Int4(),
    "int4-128-fp16": Int4(scale_dtype=torch.float16, block_cols=128),
    "int4-channel": Int4(block_cols=WHOLE),
    "asymmetric-32": AsymmetricInt4(block_cols=32),
    "asymmetric-128-fp16": AsymmetricInt4(scale_dtype=torch.float16),
}


def random_matrix(format, rows, cols):
    """Weights of about 2 / sqrt(cols), in uneven magnitudes, so that a scale taken from the wrong block shows."""
    if isinstance(format, GgufFormat):
        return format.split(random_rows(format, rows, cols, 2 / cols**0.5))
    size = torch.rand(rows, 1).add(0.3) * torch.rand(-(-cols // 16)).add(0.3).repeat_interleave(16)[:cols]
    return format.quantize(torch.randn(rows, cols) * size * 2 / cols**0.5)


def random_store(spec, experts, parts=1, seed=0):
    torch.manual_seed(seed)
    store = HostStore(spec, experts, (None,) * parts)

    def matrix(format, rows, cols):
        stored = random_matrix(format, rows, cols)
        return replace(stored, bias=torch.randn(rows) if spec.has_bias else None)

    inner, hidden = spec.intermediate, spec.hidden
    for expert in range(experts):
        gate = matrix(spec.formats.gate, inner, hidden) if spec.activation.gated else None
        up, down = matrix(spec.formats.up, inner, hidden), matrix(spec.formats.down, hidden, inner)
        store.write(expert, ExpertWeights(gate, up, down))
    return store


def random_batch(store, tokens, top_k):
    x = torch.randn(tokens, store.spec.hidden).to(store.spec.dtype)
    return x, torch.rand(tokens, store.experts).topk(top_k).indices.int(), torch.rand(tokens, top_k)


def _weighted_sums(store, x, ids, weights):
    """The sum of each token's experts, in float64. Ids outside the store are skipped."""
    out = torch.zeros(x.shape, dtype=torch.float64)
    for expert in sorted(set(ids.flatten().tolist()) & set(range(store.experts))):
        tokens, choices = torch.where(ids == expert)
        rows = reference.expert_forward(store.spec, store.read(expert), x[tokens].double())
        out.index_add_(0, tokens, rows * weights[tokens, choices].double().unsqueeze(1))
    return out


def error_against_float64(out, store, x, ids, weights):
    """The worst token's error, relative to its length."""
    want = _weighted_sums(store, x.cpu(), ids.cpu(), weights.cpu())
    return ((out.cpu() - want).norm(dim=1) / want.norm(dim=1).clamp(min=1e-9)).max().item()
