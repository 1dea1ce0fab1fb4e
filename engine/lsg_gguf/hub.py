"""The files of a model on the hub, or in its cache. The hub's library is imported late, since that takes long."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from lsg_gguf.errors import GgufError, Unreachable
from lsg_gguf.header import Source
from lsg_gguf.local import check_complete
from lsg_gguf.names import HubName, choose, exact_matches, shard_names

_SECONDS = 15


class Remote(NamedTuple):
    """A model's shards at one commit, with the bytes of each."""

    repo: str
    commit: str
    sizes: dict[str, int]

    def sources(self) -> list[Source]:
        return [Source(Path(name), size, partial(self._read, name)) for name, size in self.sizes.items()]

    def download(self, revision: str | None, cache: str | None) -> Path:
        """The first shard. Asking by `revision` lets the cache find the files by that name later."""
        from huggingface_hub import hf_hub_download

        with _explained(self.repo):
            first, *others = self.sizes
            path = Path(hf_hub_download(self.repo, first, revision=revision, cache_dir=cache))
            for name in others:
                hf_hub_download(self.repo, name, revision=path.parents[first.count("/")].name, cache_dir=cache)
        return path

    def _read(self, name: str, offset: int, count: int) -> bytes:
        from huggingface_hub import get_session, hf_hub_url
        from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

        url = hf_hub_url(self.repo, name, revision=self.commit)
        headers = build_hf_headers() | {"Range": f"bytes={offset}-{offset + count - 1}"}
        with _explained(self.repo), get_session().stream("GET", url, headers=headers, timeout=_SECONDS) as response:
            hf_raise_for_status(response)
            if response.status_code != 206 and count < self.sizes[name]:
                raise ValueError("it does not answer requests for a part of a file")
            return response.read()


def locate(name: HubName, revision: str | None, offline: bool, cache: str | None) -> Path | Remote:
    """The first shard in the cache, or else the shards on the hub.

    A quant that is in the cache is used as it is, so that no change on the hub starts a download of many gigabytes.
    """
    snapshots = _snapshots(name.repo, revision, cache)
    for folder, files in snapshots.items():
        if len(found := exact_matches(name.wanted, files)) == 1 and set(shard_names(found[0])) <= set(files):
            return folder / found[0]
    try:
        if offline:
            raise Unreachable(f"{name.repo}:{name.wanted} has not been downloaded")
        commit, sizes = _listing(name.repo, revision)
    except Unreachable:
        for folder, files in snapshots.items():
            with suppress(GgufError):
                if set(shard_names(first := choose(name, files))) <= set(files):
                    return folder / first
        raise
    shards = shard_names(first := choose(name, list(sizes)))
    check_complete(f"{name.repo}:{name.wanted}", [each for each in shards if each not in sizes], len(shards))
    held = (folder for folder, files in snapshots.items() if set(shards) <= set(files))
    return next((folder / first for folder in held), Remote(name.repo, commit, {each: sizes[each] for each in shards}))


def _snapshots(repo: str, revision: str | None, cache: str | None) -> dict[Path, list[str]]:
    """The cache's folders with their GGUF files. Without a revision, all count: each quant may be of another commit."""
    from huggingface_hub.constants import HF_HUB_CACHE

    root = Path(cache or HF_HUB_CACHE, f"models--{repo.replace('/', '--')}").expanduser().absolute()
    ref = root / "refs" / (revision or "main")
    try:
        commit = ref.read_text().strip() if ref.is_file() else revision
        other_branches = {each.read_text().strip() for each in root.glob("refs/**/*") if each.is_file()} - {commit}
        folders = [
            each
            for each in root.glob("snapshots/*")
            if each.name == commit or (revision in (None, "main") and each.name not in other_branches)
        ]
        return {
            folder: [str(each.relative_to(folder)) for each in folder.rglob("*.[gG][gG][uU][fF]") if each.exists()]
            for folder in sorted(folders, key=lambda each: (each.name != commit, -each.stat().st_mtime))
        }
    except OSError as error:
        raise Unreachable(f"cannot read the hub's cache at {root}: {error.strerror}") from None


def _listing(repo: str, revision: str | None) -> tuple[str, dict[str, int]]:
    """The commit, and the bytes of each of its files."""
    from huggingface_hub import model_info

    with _explained(repo):
        info = model_info(repo, revision=revision, timeout=_SECONDS, files_metadata=True)
        if not info.sha:
            raise ValueError("its answer names no commit")
    return info.sha, {each.rfilename: each.size or 0 for each in info.siblings or ()}


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    from huggingface_hub import constants, errors
    from huggingface_hub.utils import httpx  # The hub library's major versions use different HTTP clients.

    try:
        yield
    except errors.GatedRepoError:
        hint = "accept its terms on its page, then run `hf auth login` or set HF_TOKEN"
        raise Unreachable(f"the hub model {repo} is gated, and this user has no access", hint) from None
    except errors.RevisionNotFoundError:
        raise GgufError(f"the hub model {repo} has no such revision") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        hint = "check its name; a private model needs `hf auth login` or HF_TOKEN"
        raise Unreachable(f"{repo} is not a folder here, and the hub has no such model", hint) from None
    except errors.OfflineModeIsEnabled:
        raise Unreachable(f"that quant of {repo} has not been downloaded, and HF_HUB_OFFLINE is set") from None
    except (httpx.HTTPError, OSError, ValueError) as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
        host = urlsplit(constants.ENDPOINT).netloc.rpartition("@")[2]
        hint = "check the network and the disk, or name a .gguf file on this host"
        raise Unreachable(f"cannot get {repo} from the hub at {host}: {cause}", hint) from None
