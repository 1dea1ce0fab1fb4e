"""MXFP4: E2M1 codes with a power-of-two scale for each 32. A byte holds weights 16 apart."""

from lsg_engine.formats.gguf.blocks import GgufFormat, codes, scales


class Type(GgufFormat):
    fields = (scales("e", 1), codes("qs", 16))
