"""Q8_0: signed bytes, with a scale for each 32."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (scales("d", 2), codes("qs", 32))
