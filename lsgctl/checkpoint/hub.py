"""Reads a hub model's facts over the network: its small files and its shards' headers, but no weights."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from lsgctl.checkpoint.config import config_of
from lsgctl.checkpoint.facts import CONFIG, SECOND_COPIES, Checkpoint, CheckpointError, FaultyCheckpoint, HubUnavailable
from lsgctl.checkpoint.folder import read_json
from lsgctl.checkpoint.gguf import read_gguf
from lsgctl.checkpoint.gguf_choices import Choice, choices_in_repo, choose_one
from lsgctl.checkpoint.gguf_facts import is_gguf
from lsgctl.checkpoint.known import remember, remembered
from lsgctl.checkpoint.layout import Layout, is_safetensors
from lsgctl.checkpoint.limits import tensor_sizes
from lsgctl.checkpoint.revisions import is_commit, note_commit
from lsgctl.checkpoint.sizes import from_tensors, from_total

_REQUESTS_AT_ONCE = 8
_SECONDS = 15


def hub_checkpoint(hub_id: str, revision: str | None = None) -> Checkpoint:
    """The facts of the revision as it is now. Raises CheckpointError with the cause if the hub does not give them.

    The hub is always asked which commit that is, and each commit's facts are fetched once.
    """
    if is_gguf(hub_id):
        return read_gguf(hub_id, revision)
    if revision and is_commit(revision) and (known := remembered(hub_id, revision)):
        return known
    from huggingface_hub import constants, errors
    from huggingface_hub.utils import httpx  # The hub library's major versions use different HTTP clients.

    try:
        return _current(hub_id, revision)
    except errors.GatedRepoError:
        hint = "accept its terms on its page, then run `hf auth login` or set HF_TOKEN"
        raise CheckpointError(f"the hub model {hub_id} is gated, and this user has no access", hint=hint) from None
    except errors.RevisionNotFoundError:
        raise FaultyCheckpoint(f"the hub model {hub_id} has no revision {revision}") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        hint = "check its name; a private model needs `hf auth login` or HF_TOKEN"
        raise CheckpointError(f"{hub_id} is not a folder here, and the hub has no such model", hint=hint) from None
    except (httpx.HTTPError, OSError, ValueError) as error:
        message = f"cannot read {hub_id} from the hub at {constants.ENDPOINT}: {_first_line(error)}"
        raise HubUnavailable(message, hint="check the network, or name a folder that holds the model") from None


def gguf_choices(repo: str, revision: str | None = None) -> list[Choice]:
    """The repository's GGUF models. There are none if the hub does not answer."""
    from huggingface_hub.utils import httpx

    try:
        return choices_in_repo(repo, _listing(repo, revision)[1])
    except (httpx.HTTPError, OSError, ValueError):
        return []


def _listing(hub_id: str, revision: str | None) -> tuple[str, dict[str, int]]:
    """The revision's commit, and the bytes of each of its files."""
    from huggingface_hub import model_info

    info = model_info(hub_id, revision=revision, timeout=_SECONDS, files_metadata=True)
    if not (info.sha and is_commit(info.sha)):
        raise ValueError("its answer names no commit")
    return info.sha, {each.rfilename: each.size or 0 for each in info.siblings or ()}


def _current(hub_id: str, revision: str | None) -> Checkpoint:
    commit, files = _listing(hub_id, revision)
    # Noted before the fetch, so that an earlier commit's facts are not used if the fetch fails.
    note_commit(hub_id, revision, commit)
    if known := remembered(hub_id, commit):
        return known
    checkpoint = _fetch(hub_id, commit, files)
    remember(hub_id, commit, checkpoint)
    return checkpoint


def _fetch(hub_id: str, commit: str, files: Mapping[str, int]) -> Checkpoint:
    """`files` has the bytes of each file of the repository."""
    from huggingface_hub import hf_hub_download, utils

    layout = Layout(hub_id, [name for name in files if "/" not in name])
    if not layout.present and (choices := choices_in_repo(hub_id, files)):
        raise choose_one(hub_id, choices)
    if not layout.config:
        raise CheckpointError(f"the hub model {hub_id} has no {CONFIG}, so its size cannot be told")
    with utils.disable_progress_bars():  # type: ignore[attr-defined]
        wanted = (name for name in (*layout.config_files, layout.index_file) if name in files)
        small = {name: read_json(Path(hf_hub_download(hub_id, name, revision=commit))) for name in wanted}
    config = config_of(small)
    shards = layout.shards(small.get(layout.index_file, {}), config)
    if stale := layout.stale_index(shards):
        raise FaultyCheckpoint(stale, hint="download the model into a folder, and delete the index there")
    if missing := [shard for shard in shards if shard not in files]:
        message = f"the hub model {hub_id} lacks {len(missing)} of its {len(shards)} weight files, such as {missing[0]}"
        raise FaultyCheckpoint(message, hint="its upload may be unfinished; try another revision or checkpoint")
    if shards and all(map(is_safetensors, shards)):
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            headers = pool.map(partial(_tensors, hub_id, commit), shards)
            found = from_tensors(config, {name: size for header in headers for name, size in header.items()})
    else:
        found = from_total(config, sum(files[shard] for shard in shards))
    unread = {name for name in files if is_safetensors(name)}.difference(shards)
    return found._replace(has_original=any(fnmatchcase(name, each) for name in unread for each in SECOND_COPIES))


def _tensors(hub_id: str, commit: str, shard: str) -> dict[str, int]:
    from huggingface_hub import errors, parse_safetensors_file_metadata

    try:
        tensors = parse_safetensors_file_metadata(hub_id, shard, revision=commit, timeout=_SECONDS).tensors
    # The library trusts a header's types, so a damaged one can make it raise any of these.
    except (
        errors.SafetensorsParsingError,
        TypeError,
        AttributeError,
        LookupError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise FaultyCheckpoint(f"the hub model {hub_id} has a damaged weight file: {_first_line(error)}") from None
    spans = {name: tensor.data_offsets for name, tensor in tensors.items()}
    wide = [name for name, tensor in tensors.items() if tensor.dtype == "F32"]
    return tensor_sizes(spans, wide, f"a header of the hub model {hub_id}")


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
