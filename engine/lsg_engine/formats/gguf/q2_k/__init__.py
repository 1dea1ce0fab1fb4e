"""Q2_K: 2-bit codes, with a 4-bit scale and offset for each 16 of a block's 256."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (codes("scales", 16), codes("qs", 64), scales("d", 2), scales("dmin", 2))
