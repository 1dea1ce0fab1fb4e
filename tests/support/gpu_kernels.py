"""Checks of the Triton kernels that run on a GPU, or without one under Triton's interpreter."""

import torch
from lsg_engine.formats import Mxfp4
from lsg_engine.gpu.experts import DECODE_TILES, GpuExperts
from lsg_engine.spec import ACTIVATION_KINDS, Activation, ExpertSpec

from tests.support.experts import FORMATS, error_against_float64, random_batch, random_store


def kernel_error(spec, parts, device, tiles=DECODE_TILES):
    store = random_store(spec, 2, parts)
    x, ids, weights = (tensor.to(device) for tensor in random_batch(store, 19, 2))
    order = ids.flatten().argsort().int()
    blocks = torch.tensor([[0, 0, 19], [0, 0, 0], [1, 19, 19]], dtype=torch.int32, device=device)
    kernels = GpuExperts(store.layout, device)
    batch = kernels.batch(x, weights, order)
    kernels.run(batch, torch.cat(store.fragments, dim=1).to(device), blocks, tiles)
    return error_against_float64(batch.pair_out.view(19, 2, -1).float().sum(1), store, x, ids, weights)


def cases(dtype):
    for name, format in FORMATS.items():
        odd = format.column_multiple == 1
        yield name, ExpertSpec(160 + 3 * odd, 160 + 5 * odd, format, dtype=dtype), 2
    for kind in ACTIVATION_KINDS:
        yield kind, ExpertSpec(32, 64, Mxfp4(), Activation(kind, 1.702, 1.5), True, dtype), 2


if __name__ == "__main__":
    # The interpreter has no BF16 arithmetic.
    print({name: kernel_error(spec, parts, "cpu") for name, spec, parts in cases(torch.float16)})
