"""Makes completion work in bash, which splits the command line at every `:`, `=` and `@` as well as at spaces.

For `render my.yaml:ds`, bash passes the words `render`, `my.yaml`, `:` and `ds`, and expects offers for `ds` alone.
"""

import io
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from itertools import pairwise

_BREAKS = (":", "=", "@")


@contextmanager
def whole_words() -> Iterator[None]:
    """Joins the split words for Typer, and cuts each offer that it prints down to the part that bash replaces."""
    pieces = os.environ["COMP_WORDS"].split("\n")[: int(os.environ["COMP_CWORD"]) + 1]
    words = pieces[:1]
    for before, piece in pairwise(pieces):
        if piece and (piece in _BREAKS or before in _BREAKS):
            words[-1] += piece
        else:
            words.append(piece)
    os.environ.update(COMP_WORDS=shlex.join(words), COMP_CWORD=str(len(words) - 1))
    # Bash replaces the last piece, but it keeps a `:` or `=` before it, and takes an `@` as part of it.
    kept = max(words[-1].rfind(":") + 1, words[-1].rfind("=") + 1, words[-1].rfind("@"))
    offers = io.StringIO()
    try:
        with redirect_stdout(offers):
            yield
    finally:
        print("\n".join(offer[kept:] for offer in offers.getvalue().splitlines()))
