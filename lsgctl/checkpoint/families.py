"""What schema/families.yaml knows about a family of models, beyond what their configs say."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from lsgctl.checkpoint.gguf_facts import gguf_facts
from lsgctl.files import read_data
from lsgctl.paths import SCHEMA_DIR


class Family(NamedTuple):
    """One entry of schema/families.yaml, which explains the keys."""

    name: str = ""
    model_types: Sequence[str] = ()
    reasoning: Sequence[str] = ()
    tools: Sequence[str] = ()
    by_name: Mapping[str, Mapping[str, str | None]] = {}
    by_template: Mapping[str, Mapping[str, str]] = {}
    draft: Mapping[str, Any] = {}
    window_ratio: float | None = None
    remote_code: bool = False
    has_original: bool = False
    narrowed: Mapping[str, Mapping[str, Sequence[str]]] = {}
    told: Mapping[str, str] = {}  # Not in the table: what `parsers_in` has found in the model's own template.

    def suited(self, kind: str, path: str) -> Sequence[str]:
        """The `reasoning` or the `tools` parsers that suit the checkpoint at `path`. Empty if that is not known."""
        matching = (own for pattern, own in self.narrowed.items() if _matches(pattern, path))
        suited: Sequence[str] = next((own[kind] for own in matching if kind in own), getattr(self, kind))
        return [*suited, self.told[kind]] if suited and self.told.get(kind) else suited

    def parsers_in(self, template: str) -> dict[str, str]:
        """The `reasoning` and the `tools` parser, as far as this chat template tells them."""
        matching = [own for pattern, own in self.by_template.items() if re.search(pattern, template)]
        return {kind: parser for own in reversed(matching) for kind, parser in own.items()}

    def parsers(self, path: str) -> dict[str, str]:
        """The parsers for the checkpoint at `path`, by their flags."""
        chosen: dict[str, str | None] = {
            "reasoning": next(iter(self.reasoning), None),
            "tools": next(iter(self.tools), None),
        }
        chosen |= next((own for pattern, own in self.by_name.items() if _matches(pattern, path)), {})
        chosen |= self.told
        flags = {"reasoning-parser": chosen["reasoning"], "tool-call-parser": chosen["tools"]}
        return {flag: parser for flag, parser in flags.items() if parser}


def family_of(config: Mapping[str, Any]) -> Family:
    """The family of a model's config. A model type that is not listed gets an empty entry."""
    family = _by_model_type().get(str(config.get("model_type")), Family())
    gguf = gguf_facts(config)
    return family._replace(told=gguf.parsers, remote_code=False, has_original=False) if gguf else family


def _matches(pattern: str, path: str) -> bool:
    # In the hub's cache, the folder of OWNER/NAME is models--OWNER--NAME.
    return re.search(pattern, path.replace("--", "/"), re.IGNORECASE) is not None


@cache
def _by_model_type() -> dict[str, Family]:
    families = [Family(**entry) for entry in read_data(SCHEMA_DIR / "families.yaml")["families"]]
    return {model_type: family for family in families for model_type in family.model_types}
