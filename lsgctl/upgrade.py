"""Moves a recipe file to another engine release. Layers that other recipes share are left as they are."""

from collections.abc import Iterator

from lsgctl.catalog import Catalog, EngineRef, Retirement, catalog_for
from lsgctl.catalog.engines import is_engine_variable
from lsgctl.catalog.history import earlier_behaviour, removal
from lsgctl.diff import Change, compare
from lsgctl.errors import LsgctlError
from lsgctl.recipe import Recipe, Setting
from lsgctl.recipe.naming import engine_spelling
from lsgctl.recipe.writing import yaml_text
from lsgctl.recipe.writing.recipe_file import RecipeFile, path_of_variant

Variants = tuple[str, ...]
_OFF = ("", "0", "false")


class Upgrade:
    """The edits that move one recipe file to the `target` release.

    Making one edits the text in memory, and `file.write()` saves it. `notes` tells the user what was changed.
    """

    def __init__(self, path: str, target: EngineRef) -> None:
        self.file = RecipeFile(path)
        self.notes: list[str] = []
        self._target = target
        base = self.file.recipe()
        self.source = base.engine
        by_variant = {(name,): self.file.recipe((name,)) for name in base.available_variants}
        # A variant that names an engine of its own is not upgraded.
        self._before = {(): base} | {
            name: each for name, each in by_variant.items() if each.locate("engine") == base.locate("engine")
        }
        catalog_for(target)
        self.file.editor.put(["engine"], str(target))
        if base.image and base.engine.release and base.engine.release in base.image:
            self.notes.append(f"the image is still {base.image}, so change its tag by hand")
        for variants in self._before:
            self._mend_all(variants)

    def changes(self) -> list[Change]:
        """What the upgrade changes in the recipe, followed by any further changes in its variants."""
        found: dict[Change, Change] = {}
        for variants, before in self._before.items():
            for change in compare(before.label, before, self.file.recipe(variants)):
                found.setdefault(change._replace(recipe=""), change)
        return list(found.values())

    def moved_defaults(self) -> dict[str, str]:
        """The old value of each default that the new release moves, where that has an effect here."""
        moved = (change for change in self.changes() if change.kind == "default" and change.matters)
        return {change.setting: value for change in moved if (value := change.old or earlier_behaviour(change.setting))}

    def pin_defaults(self) -> None:
        """Pins the moved defaults to their old values, in the recipe and in each variant where they have an effect."""
        for variants, before in self._before.items():
            matter = {
                change.setting
                for change in compare("", before, self.file.recipe(variants))
                if change.kind == "default" and change.matters
            }
            if own := {
                key: value if value in ("true", "false") else yaml_text.scalar(value, in_flow=True)
                for key, value in self.moved_defaults().items()
                if key in matter
            }:
                self.file.pin(variants, own, f"As it was on {self.source}")

    def _mend_all(self, variants: Variants) -> None:
        """Mends one setting at a time and resolves again, since each edit moves the lines of the others."""
        done: set[tuple[str | None, str]] = set()
        while todo := [
            (each, setting)
            for each, setting in _settings(self.file.recipe(variants))
            if (each.role, setting.label) not in done and _needs_mending(setting, each.catalog)
        ]:
            recipe, setting = todo[0]
            done.add((recipe.role, setting.label))
            self._mend(variants, recipe, setting)

    def _mend(self, variants: Variants, recipe: Recipe, setting: Setting) -> None:
        """Renames, replaces or drops one retired setting.

        A setting that this file holds is edited in place. One that comes from a shared layer is unset here instead, and
        its replacement is added here.
        """
        editor, path, name = self.file.editor, self.file.path_of(setting), engine_spelling(setting.label)
        if renamed := _renamed_choice(setting, recipe.catalog):
            editor.put(path or [*path_of_variant(variants), "args", setting.spelling], yaml_text.scalar(renamed))
            self.notes.append(f"{name} {setting.text} becomes {renamed}")
            return
        retirement = _retirement(setting, recipe.catalog)
        assert retirement
        written = (
            yaml_text.value(setting.value, in_flow=True) if not setting.template else yaml_text.quoted(setting.template)
        )
        new = dict.fromkeys(retirement.renamed_to, written)
        is_on = setting.text.lower() not in _OFF
        new |= {key: yaml_text.data(value) for key, value in retirement.replaced_by.items() if is_on}
        new = {key: value for key, value in new.items() if not recipe.get(key)}
        self.notes.append(
            f"{name} becomes {' and '.join(map(engine_spelling, new))}"
            if new
            else f"{name} is dropped{f'; {retirement.advice}' if retirement.advice else ''}"
        )
        home = path[:-2] if path and path[-2] == setting.section else path_of_variant(variants)
        successor = next((key for key in new if key.startswith(f"{setting.section}.")), None)
        if path and successor:
            if (value := new.pop(successor)) != written:
                editor.put(path, value)
            editor.rename(path, successor.partition(".")[2])
        for key, value in new.items():
            editor.put([*home, *key.split(".", 1)], value)
        if not path:
            editor.append([*path_of_variant(variants), "unset"], setting.label)
        elif not successor and new:
            editor.remove(path)  # Only the setting goes. Its pin, if it has one, now holds the replacement.
        elif not successor:
            self.file.remove(path, setting, recipe)
        for old, moved in retirement.moves.items() if is_on else ():
            self._move(variants, recipe.role, old, moved)

    def _move(self, variants: Variants, role: str | None, old: str, new: str) -> None:
        """Gives a setting's value to another setting, as when DP attention's size moves from --dp-size to
        --attn-dp-size.
        """
        recipe = self.file.recipe(variants)
        if setting := (recipe.roles[role].recipe if role else recipe).get(old):
            if path := self.file.path_of(setting):
                self.file.editor.rename(path, new.partition(".")[2])
            else:
                self.file.editor.append([*path_of_variant(variants), "unset"], setting.label)
                self.file.editor.put(
                    [*path_of_variant(variants), *new.split(".", 1)], yaml_text.value(setting.value, in_flow=True)
                )
            self.notes.append(f"{engine_spelling(setting.label)} becomes {engine_spelling(new)}")


def refuse_variants(variants: Variants) -> None:
    """Refuses `recipe.yaml:variant`, since a file is upgraded with all its variants."""
    if variants:
        raise LsgctlError("upgrade takes a whole file, with all its variants", hint="leave out the :variant")


def _settings(recipe: Recipe) -> Iterator[tuple[Recipe, Setting]]:
    for each in (recipe, *(role.recipe for name, role in recipe.roles.items() if name != "router")):
        yield from ((each, setting) for setting in each.settings.values())


def _needs_mending(setting: Setting, catalog: Catalog) -> bool:
    return bool(_renamed_choice(setting, catalog) or _retirement(setting, catalog))


def _renamed_choice(setting: Setting, catalog: Catalog) -> str | None:
    flag = catalog.flags.get(setting.name) if setting.section == "args" else None
    return flag.renamed_choices.get(setting.text) if flag else None


def _retirement(setting: Setting, catalog: Catalog) -> Retirement | None:
    """What the new release did to the setting, or None if the upgrade should leave the setting alone.

    It leaves a deprecated setting that has no exact replacement, since that still works, and any variable that belongs
    to another library.
    """
    if setting.section == "env" and not is_engine_variable(setting.name):
        return None
    retirement = catalog.retirement(setting.label) or catalog.retirement(setting.key)
    if retirement is None and catalog.entry(setting.label) is None:
        return removal(setting.key, catalog)
    has_mend = retirement and (retirement.renamed_to or retirement.replaced_by)
    return retirement if retirement and (retirement.status != "deprecated" or has_mend) else None
