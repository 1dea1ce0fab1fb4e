"""Q4_0: 4-bit codes that stand for -8 to 7, with a scale for each 32."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (scales("d", 2), codes("qs", 16))
