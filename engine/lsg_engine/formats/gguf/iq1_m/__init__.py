"""IQ1_M: each 8 weights are one of 2048 points and a shift, with a scale for each 16."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (codes("qs", 32), codes("qh", 16), scales("scales", 8))
