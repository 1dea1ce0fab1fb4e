"""The number formats of expert weights. Each has a folder with its reference, its CPU kernel and its GPU kernel."""

from lsg_engine.formats.asymmetric_int4 import AsymmetricInt4
from lsg_engine.formats.base import WHOLE, Format
from lsg_engine.formats.bf16 import Bf16
from lsg_engine.formats.fp8 import Fp8
from lsg_engine.formats.fp16 import Fp16
from lsg_engine.formats.int4 import Int4
from lsg_engine.formats.mxfp4 import Mxfp4
from lsg_engine.formats.nvfp4 import Nvfp4
from lsg_engine.formats.scaled import ScaledCodes

__all__ = ["FORMATS", "WHOLE", "AsymmetricInt4", "Bf16", "Format", "Fp8", "Fp16", "Int4", "Mxfp4", "Nvfp4"]

FORMATS: dict[str, ScaledCodes] = {
    each.name: each for each in (Bf16(), Fp16(), Fp8(), Mxfp4(), Nvfp4(), Int4(), AsymmetricInt4())
}
"""Each format by name, with the block size that load-time quantisation uses. GGUF's types are in `gguf/`."""
