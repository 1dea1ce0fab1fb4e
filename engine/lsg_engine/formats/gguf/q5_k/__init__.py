"""Q5_K: 5-bit codes, with a 6-bit scale and offset for each 32 of a block's 256."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes


class Type(GgufFormat):
    fields = (codes("d", 2), codes("dmin", 2), codes("scales", 12), codes("qh", 32), codes("qs", 128))
