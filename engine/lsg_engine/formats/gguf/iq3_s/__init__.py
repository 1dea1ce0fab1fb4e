"""IQ3_S: each 8 weights are two of 512 points and 8 signs, with a scale for each 32."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (scales("d", 2), codes("qs", 64), scales("qh", 8), codes("signs", 32), scales("scales", 4))
