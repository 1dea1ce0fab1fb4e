"""One name for a setting, however it is spelt."""

from lsgctl.catalog import Catalog
from lsgctl.errors import UsageError


def canonical_key(key: str, catalog: Catalog) -> str:
    """`args.tensor_parallel_size` -> `args.tp-size`."""
    section, _, name = key.partition(".")
    return f"args.{catalog.spell(name).name}" if section == "args" else key


def setting_key(written: str) -> str:
    """What somebody means by `--tp-size`, `tp-size` or `LK_THREADS`."""
    if written.startswith(("env.", "args.")):
        return written
    if not written.strip("-"):
        raise UsageError(f"{written!r} does not name a setting", hint="write env.NAME or args.flag-name")
    return f"env.{written}" if written.isupper() else f"args.{written.lstrip('-')}"


def engine_spelling(key: str) -> str:
    """A setting as the engine's own docs write it: `--tp-size` or `LK_THREADS`."""
    section, _, name = key.partition(".")
    return f"--{name}" if section == "args" else name if section == "env" else key
