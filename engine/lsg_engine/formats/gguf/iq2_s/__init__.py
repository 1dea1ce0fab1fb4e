"""IQ2_S: each 8 weights are one of 1024 points and 8 signs, with a scale for each 16."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (scales("d", 2), codes("qs", 32), codes("signs", 32), codes("qh", 8), codes("scales", 8))
