"""IQ1_S: each 8 weights are one of 2048 points, with a scale and a shift for each 32."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (scales("d", 2), codes("qs", 32), codes("qh", 16))
