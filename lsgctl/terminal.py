"""Keeps text from users' files from acting on the terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A recipe's text must not drive the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
