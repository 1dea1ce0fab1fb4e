"""Leaves a supervisor running in the background once its server is ready."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable


class Detached(Exception):
    """Raised in the foreground process when the server is ready or has failed, so that the command can exit."""

    def __init__(self, exit_status: int) -> None:
        self.exit_status = exit_status


def fork() -> Callable[[], None]:
    """Splits lsgctl into a foreground process that waits and a background one that supervises.

    Only the background process returns. It gets a function to call when the server is ready, which lets the foreground
    process exit. Until then it writes to the terminal, and the foreground process passes Ctrl-C on to it.
    """
    sys.stdout.flush()
    waiting, announcing = os.pipe()
    if supervisor := os.fork():
        os.close(announcing)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: os.kill(supervisor, signal.SIGTERM))
        raise Detached(0 if os.read(waiting, 1) else os.waitstatus_to_exitcode(os.waitpid(supervisor, 0)[1]) or 1)
    os.close(waiting)
    os.setsid()

    def announce() -> None:
        sys.stdout.flush()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        with contextlib.suppress(BrokenPipeError):
            os.write(announcing, b"+")

    return announce
