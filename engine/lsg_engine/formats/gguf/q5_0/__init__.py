"""Q5_0: 5-bit codes that stand for -16 to 15, with a scale for each 32."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (scales("d", 2), scales("qh", 4), codes("qs", 16))
