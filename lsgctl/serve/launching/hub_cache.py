"""How far the download of a model has come."""

from pathlib import Path
from typing import NamedTuple


class Download(NamedTuple):
    """A hub model's folder in the hub's cache, the commit that the server takes, and how much there is to download."""

    folder: Path
    commit: str | None = None
    gb: float | None = None
    ignored: frozenset[str] = frozenset()  # The files in `blobs` that are no part of `gb`.

    @classmethod
    def beside_others(cls, folder: Path, commit: str | None, gb: float) -> "Download":
        """A download that adds to what the folder has now, such as other quants of the model."""
        return cls(folder, commit, gb, frozenset(each.name for each in folder.glob("blobs/*") if not _is_partial(each)))

    def bytes_done(self, since: float) -> int | None:
        """How much has been downloaded, or None if no download is under way.

        A partial file from before the time `since` is left from a killed download, which the hub's client starts again.
        """
        try:
            own = (blob for blob in (self.folder / "blobs").iterdir() if blob.name not in self.ignored)
            blobs = [(_is_partial(blob), blob.stat()) for blob in own]
        except OSError:
            return None
        growing = [stat.st_size for is_partial, stat in blobs if is_partial and stat.st_mtime >= since]
        return sum(growing) + sum(stat.st_size for is_partial, stat in blobs if not is_partial) if growing else None


def _is_partial(blob: Path) -> bool:
    return blob.suffix == ".incomplete"
