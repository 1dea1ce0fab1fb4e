"""Where pretending ends. Nothing that follows from a stand-in may be taken for the recipe's fault."""

import sys
import traceback
from types import FrameType
from typing import Any, NoReturn

_CALLERS = 2  # A value is often read by a small helper, and judged by the helper's caller.
_guessing: list[FrameType] = []


class Limit(BaseException):
    """The dry start cannot go on. It is no Exception, so that the engine's fallbacks do not hide it."""


class Refusal(RuntimeError):
    """What torch would raise on a real card."""


class Unknown:
    """What a kernel that never ran has returned. It can be kept and passed on, and any other use is a `Limit`."""

    def __init__(self, kernel: str) -> None:
        self._kernel = kernel

    def _end(self, *_: Any, **__: Any) -> NoReturn:
        raise Limit(f"it needs the result of the GPU kernel {self._kernel}")

    __getattr__ = __getitem__ = __iter__ = __len__ = __bool__ = __int__ = __index__ = __call__ = _end
    __add__ = __radd__ = __mul__ = __rmul__ = __floordiv__ = __lt__ = __le__ = __gt__ = __ge__ = _end


def ends(why: str) -> Any:
    """A function that ends the dry start."""

    def end(*_: Any, **__: Any) -> NoReturn:
        raise Limit(why)

    return end


def note_guess() -> None:
    """Remembers which of the engine's running functions has just been given a made-up value."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    callers = [each for each in frames if not each.f_globals["__name__"].startswith(("torch", __package__))]
    _guessing.extend(callers[:_CALLERS])


def follows_a_guess(error: BaseException) -> bool:
    """Whether the error passed through a function that was given a made-up value, or comes from an object that was."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    owners = {id(each.f_locals["self"]) for each in _guessing[::_CALLERS] if "self" in each.f_locals}
    return any(each in _guessing for each in frames) or any(
        id(each.f_locals.get("self")) in owners for each in frames[-1:]
    )
