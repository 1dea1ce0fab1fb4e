"""Q4_1: 4-bit codes, with a scale and an offset for each 32."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (scales("d", 2), scales("m", 2), codes("qs", 16))
