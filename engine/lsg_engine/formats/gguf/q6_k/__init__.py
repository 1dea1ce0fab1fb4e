"""Q6_K: 6-bit codes, with an 8-bit scale for each 16 of a block's 256."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (codes("ql", 128), codes("qh", 64), codes("scales", 16), scales("d", 2))
