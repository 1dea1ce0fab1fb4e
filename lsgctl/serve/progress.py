"""How far a start has come, judged by the engine's output."""

import re

from lsgctl.serve.log_patterns import log_patterns

_BAR = re.compile(r"(\d{1,3})%(?: Completed )?\|")


class Progress:
    """The current stage of a start, and the percentage of its progress bar if it has one."""

    def __init__(self) -> None:
        self.phase = "starting the engine"
        self.detail = ""
        self.finished = False

    def feed(self, line: str) -> None:
        """Takes one line of the engine's output."""
        if self.finished:
            return
        for pattern, phase in log_patterns().phases.items():
            if pattern.search(line):
                self.phase, self.detail = phase, ""
        if bar := _BAR.search(line):
            self.detail = f"{bar[1]}%"
