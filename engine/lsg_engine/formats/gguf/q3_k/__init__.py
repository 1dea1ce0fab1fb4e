"""Q3_K: 3-bit codes, with a 6-bit scale for each 16 of a block's 256."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (codes("hmask", 32), codes("qs", 64), scales("scales", 12), scales("d", 2))
