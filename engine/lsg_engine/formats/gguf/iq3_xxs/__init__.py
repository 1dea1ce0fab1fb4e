"""IQ3_XXS: each 8 weights are two of 256 points and 7 bits of signs, with a scale for each 32."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (scales("d", 2), codes("qs", 64), codes("scales", 32))
