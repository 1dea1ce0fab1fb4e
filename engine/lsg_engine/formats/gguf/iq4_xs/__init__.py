"""IQ4_XS: IQ4_NL's levels, with a 6-bit scale for each 32 of a block's 256."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (scales("d", 2), scales("scales_h", 2), scales("scales_l", 4), codes("qs", 128))
