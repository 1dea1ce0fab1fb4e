"""The quantised types of GGUF files. Each folder here is one type, under the type's name in lower case."""

import importlib
import pkgutil

from lsg_engine.formats.gguf.blocks import GgufFormat

_FOLDERS = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]

GGUF_FORMATS: dict[str, GgufFormat] = {
    folder.upper(): importlib.import_module(f"{__name__}.{folder}").Type() for folder in _FOLDERS
}
"""Each type by its name in GGUF, such as Q4_K."""
