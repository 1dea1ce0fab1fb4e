"""Keeps text from users' files from acting on the terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """The text with its control characters written as escapes, so that it cannot move the cursor or set colours."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
