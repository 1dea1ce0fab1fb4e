"""Real text for the built-in workloads: the source of Python's own library, which every host has."""

import inspect
from functools import cache
from importlib import import_module
from random import Random

# Tokenizers take about four characters of this source for a token.
CHARACTERS_A_TOKEN = 4
_MODULES = ("argparse", "configparser", "dataclasses", "difflib", "inspect", "logging", "subprocess", "tarfile")


def passage(random: Random, tokens: int) -> str:
    """About so many tokens of source code, from the start of a random line."""
    text, length = _source(), tokens * CHARACTERS_A_TOKEN
    start = text.rfind("\n", 0, random.randrange(len(text))) + 1
    return (text * (2 + length // len(text)))[start : start + length]


@cache
def _source() -> str:
    return "".join(inspect.getsource(import_module(name)) for name in _MODULES)
