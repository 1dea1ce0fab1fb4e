"""A recipe file that is being edited, as by `upgrade` and `ab --pin`."""

import difflib
from collections.abc import Mapping
from pathlib import Path

from lsgctl.errors import LsgctlError
from lsgctl.files import encode_like, write_atomically
from lsgctl.paths import relative_path
from lsgctl.recipe.reading.library import parse_document, read_text
from lsgctl.recipe.reading.selection import Selection
from lsgctl.recipe.resolving.resolver import complete_recipe, resolve
from lsgctl.recipe.setting import Setting
from lsgctl.recipe.types import Overrides, Recipe
from lsgctl.recipe.writing import yaml_text
from lsgctl.recipe.writing.text_editor import TextEditor


class RecipeFile:
    """Holds the edited text in memory, tells what it resolves to, and saves it on `write`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.original = read_text(path)
        self.editor = TextEditor(self.original)
        self._bytes = Path(path).read_bytes()

    def recipe(self, variants: tuple[str, ...] = (), engine: str | None = None) -> Recipe:
        """What the text resolves to as it now stands."""
        top = parse_document(self.editor.text, self.path, "recipe")
        return complete_recipe(resolve(Selection(self.path, variants), Overrides(engine=engine), top=top))

    def path_of(self, setting: Setting) -> list[str | int] | None:
        """The keys that lead to the setting in this file, or None if another file sets it."""
        return self.editor.path_at(*setting.location[1:]) if setting.location.file == relative_path(self.path) else None

    def remove(self, path: list[str | int], setting: Setting, recipe: Recipe) -> None:
        """Removes the setting at `path`. If it is the only setting of a pin, the whole pin is removed."""
        is_all_of_a_pin = setting.pin and sum(each.pin == setting.pin for each in recipe.settings.values()) == 1
        self.editor.remove(path[:-2] if is_all_of_a_pin and "pins" in path else path)

    def pin(
        self, variants: tuple[str, ...], settings: Mapping[str, str], why: str, evidence: str | None = None
    ) -> None:
        """Adds a pin to the last of the variants, or to the recipe. `settings` maps keys to values written as YAML."""
        sections: dict[str, list[str]] = {}
        for key, value in settings.items():
            sections.setdefault(key.partition(".")[0], []).append(f"{key.partition('.')[2]}: {value}")
        lines = [f"{name}: {{{', '.join(entries)}}}" for name, entries in sections.items()]
        lines += [
            f"why: {yaml_text.scalar(why, in_flow=True)}",
            *([f"evidence: {yaml_text.scalar(evidence, in_flow=True)}"] if evidence else []),
        ]
        self.editor.append([*path_of_variant(variants), "pins"], f"{{{', '.join(lines)}}}", lines)

    def patch(self) -> str:
        """The edits as a unified diff."""
        name = relative_path(self.path)
        return "\n".join(
            difflib.unified_diff(self.original.splitlines(), self.editor.text.splitlines(), name, name, lineterm="")
        )

    def write(self) -> None:
        """Saves the text in the file's own encoding, unless the file has changed on disk since it was read."""
        self.recipe()  # Raises if the edited text does not resolve.
        if Path(self.path).read_bytes() != self._bytes:
            raise LsgctlError(f"{relative_path(self.path)} has changed meanwhile, so it was left alone")
        write_atomically(Path(self.path), encode_like(self._bytes, self.editor.text))


def path_of_variant(variants: tuple[str, ...]) -> list[str | int]:
    """The keys that lead to the last of the variants. With no variants, that is the top of the file."""
    return ["variants", variants[-1]] if variants else []
