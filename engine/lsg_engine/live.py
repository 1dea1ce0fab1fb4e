"""Changes of settings while the server runs, by which `lsgctl tune` spares a start for each of them.

Only a server that was started with LSG_LIVE_SETTINGS=1 looks for them, in a file beside its status reports. The file
has to be the server's own user's, and nobody else may be able to write it.

A captured CUDA graph fixes all that was a kernel's argument, and loading fixes where the experts lie. So only what the
host decides anew in each step can change. `Runtime.live_settings` names those variables.
"""

import json
import os
import stat
from collections.abc import Callable, Collection
from pathlib import Path

from lsg_engine.settings import SettingError, Settings
from lsg_engine.status import Report


class LiveSettings:
    """`change` puts new settings in place, or raises SettingError and leaves the old ones."""

    def __init__(self, path: Path, names: Callable[[], Collection[str]], change: Callable[[Settings], None]) -> None:
        self._path, self._names, self._change = path, names, change
        self._seen: tuple[int, int] | None = None
        self._answer: Report = {}

    @classmethod
    def if_asked_for(
        cls, names: Callable[[], Collection[str]], change: Callable[[Settings], None]
    ) -> "LiveSettings | None":
        folder = os.environ.get("LSG_STATUS_DIR")
        is_wanted = folder and os.environ.get("LSG_LIVE_SETTINGS") == "1"
        return cls(Path(folder or "", "changes.json"), names, change) if is_wanted else None

    def report(self) -> Report:
        """What can be changed, and what became of the last request."""
        return {"settings": sorted(self._names()), **self._answer}

    def look(self) -> bool:
        """Follows a new request, if there is one, and returns whether there was. Call this between two steps."""
        try:
            with open(os.open(self._path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                facts = os.fstat(file.fileno())
                if (facts.st_ino, facts.st_mtime_ns) == self._seen:
                    return False
                self._seen = facts.st_ino, facts.st_mtime_ns
                is_private = facts.st_uid == os.geteuid() and not facts.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
                text = file.read() if is_private else None
        except OSError:
            return False
        self._answer = (
            {"refused": "another user could have written the request"} if text is None else self._follow(text)
        )
        return True

    def _follow(self, text: bytes) -> Report:
        """A request has each variable's text, or null for its default. The others go back to the launch's values."""
        try:
            request = json.loads(text)
            serial, values = request["serial"], {name: value or "" for name, value in request["settings"].items()}
            if not all(isinstance(value, str) for value in values.values()):
                raise TypeError
        except (ValueError, LookupError, TypeError, AttributeError):
            return {"refused": "the request is damaged"}
        try:
            if fixed := sorted(values.keys() - set(self._names())):
                raise SettingError(f"{', '.join(fixed)} cannot change while the server runs")
            self._change(Settings.from_env({**os.environ, **values}))
        except SettingError as error:
            return {"serial": serial, "refused": str(error)}
        return {"serial": serial}
