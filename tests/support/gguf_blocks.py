"""Random blocks of GGUF's types. The `gguf` package cannot quantise most types, but any bits are valid codes."""

from functools import cache

import torch
from lsg_engine.formats.gguf import GGUF_FORMATS

from tests.support.in_ci import only_in_ci


def types_in_ci(*names):
    """Every type's name, as parameters. Each type takes a build of its own, so all but these are marked long."""
    return only_in_ci(GGUF_FORMATS, *names)


def random_rows(format, rows, cols, size=1.0):
    """uint8 rows as in a file, whose weights are about `size`. Every block has its own scale, of either sign."""
    scale = (torch.rand(rows, cols // format.block_cols, 1) + 0.5) * size / _size_at_scale_one(format)
    return _blocks(format, scale * (torch.randint(2, scale.shape) * 2 - 1)).flatten(1)


@cache
def _size_at_scale_one(format):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        rows = _blocks(format, torch.ones(64, 1, 1)).flatten(1)
    return format.decode(format.split(rows)).square().mean().sqrt().item()


def _blocks(format, scale):
    blocks = torch.randint(256, (*scale.shape[:2], format.code_bytes + format.scale_bytes), dtype=torch.uint8)
    fields = {field.name: blocks[..., in_file] for field, in_file, _ in format.places()}
    if "e" in fields:
        fields["e"].copy_(scale.abs().log2().round() + 127)
    elif "d" not in fields:  # IQ1_M keeps a quarter of its scale's bits at the top of each of four words.
        quarters = scale.half().view(torch.int16) >> torch.arange(0, 16, 4) & 15
        fields["scales"][..., 1::2] = fields["scales"][..., 1::2] & 15 | quarters << 4
    # An offset that centres the codes keeps the weights' mean near zero, as in a real file.
    centre = {"Q4_1": -7.5, "Q5_1": -15.5, "Q2_K": 1.5, "Q4_K": 7.5, "Q5_K": 15.5}.get(format.gguf_type.name, 0)
    offset = scale * centre * (torch.rand_like(scale) * 0.2 + 0.9)
    for name, value in {"d": scale, "m": offset, "dmin": offset}.items():
        if name in fields:
            fields[name].copy_(value.half().view(torch.uint8))
    return blocks
