"""Writes found launches as one recipe: the first is the recipe, and the others its variants or its roles."""

import json
import os
from collections.abc import Collection

from lsgctl.catalog import Catalog, EngineRef, catalog_for
from lsgctl.errors import RecipeError
from lsgctl.importer.arguments import Written, settings_of
from lsgctl.importer.found import Found, FoundLaunch, Remark
from lsgctl.problem import Location, Problem
from lsgctl.recipe import Selection, resolve
from lsgctl.recipe.reading import yaml_tree
from lsgctl.recipe.reading.library import parse_document
from lsgctl.recipe.resolving.resolver import complete_recipe
from lsgctl.recipe.writing import yaml_text

Settings = dict[str, Written]
_MODEL = "args.model-path"
_LONGEST_FLOW = 100


def write_recipe(
    found: Found, name: str, engine: EngineRef, model: str | None = None, dropped: Collection[str] = ()
) -> str:
    """Raises RecipeError with every line that it cannot know."""
    catalog = catalog_for(engine)
    launches: list[tuple[FoundLaunch, Settings]] = []
    for launch in found.launches:
        settings = settings_of(launch, catalog, [*dropped, *[_MODEL] * bool(model)], found)
        settings |= {_MODEL: Written("model-path", model)} if model else {}
        if not found.faults and not (
            _MODEL in settings and isinstance(settings[_MODEL].value, str) and str(settings[_MODEL].value).strip()
        ):
            found.faults.append(Remark(launch.line, "the launch names no single model; give one with --model"))
        if not any(settings == other and launch.role == each.role for each, other in launches):
            launches.append((launch, settings))
    if not (found.launches or found.faults):
        found.faults.append(
            Remark(1, "there is no `sglang serve` or `python -m sglang.launch_server` that import can reach here")
        )
    if found.faults:
        hint = "--launch N takes one launch alone" if len(found.launches) > 1 else None
        raise RecipeError(
            Problem(Location(name, line), "error", "import", text, hint) for line, text in sorted(set(found.faults))
        )

    has_roles = {launch.role for launch, _ in launches} == {"prefill", "decode"}
    first, base = launches[0]
    if has_roles:
        base = {
            key: each
            for key, each in base.items()
            if key == _MODEL or all(other.get(key) == each for _, other in launches)
        }
    lines = [
        "schema: 1",
        *[f"description: {yaml_text.scalar((found.description or '').strip())}"] * bool(found.description),
    ]
    lines += [f"source: {yaml_text.scalar(os.path.basename(name))}"] * (not name.startswith("<"))
    lines += [f"engine: {engine}", *_body(base, {}, catalog, first.image, {} if has_roles else first.hardware)]
    parts: list[str] = []
    for launch, settings in launches if has_roles else launches[1:]:
        if has_roles:
            own = {key: each for key, each in settings.items() if key != "args.disaggregation-mode"} | {
                _MODEL: base[_MODEL]
            }
            body = [f"replicas: {launch.replicas}", *_body(own, base, catalog, None, launch.hardware)]
        else:
            body = _body(settings, base, catalog, launch.image if launch.image != first.image else None, {})
        label = launch.role if has_roles else f"launch-{len([line for line in parts if line[0] != ' ']) + 2}"
        parts += [f"{label}:  # line {launch.line}", *(f"  {line}" for line in body)]
    text = "\n".join([*lines, *yaml_text.section("roles" if has_roles else "variants", parts)]) + "\n"
    if not has_roles:
        for number, (launch, settings) in enumerate(launches):
            _verify(text, (f"launch-{number + 1}",) * (number > 0), settings, Location(name, launch.line))
    return text


def _body(
    settings: Settings, base: Settings, catalog: Catalog, image: str | None, hardware: dict[str, object]
) -> list[str]:
    own = {key: each for key, each in settings.items() if key not in base or base[key].value != each.value}
    lines = [f"image: {yaml_text.scalar(image)}"] if image else []
    if model := own.pop(_MODEL, None):
        lines += yaml_text.section("model", [f"path: {yaml_text.scalar(str(model.value))}"])
    lines += [f"hardware: {yaml_text.data(hardware)}"] if hardware else []
    lines += yaml_text.section(
        "unset",
        [f"- {key[:5]}{base[key].spelling}" if key[0] == "a" else f"- {key}" for key in base if key not in settings],
    )
    for section in ("env", "args"):
        lines += yaml_text.section(
            section, [_line(key, each, catalog) for key, each in own.items() if key.startswith(section)]
        )
    return lines


def _line(key: str, written: Written, catalog: Catalog) -> str:
    value, entry = written.value, catalog.entry(key)
    text = yaml_text.value(value)
    if isinstance(value, str) and key.startswith("args"):
        text = (
            yaml_text.quoted(value)
            if entry and entry.type == "switch" and text == value
            else _as_mapping(value) or text
        )
    return f"{yaml_text.scalar(written.spelling)}: {text}"


def _as_mapping(text: str) -> str | None:
    """JSON as YAML, where that renders the very same text."""
    if not text.startswith('{"') or "{{" in text or len(text) > _LONGEST_FLOW:
        return None
    try:
        flow = yaml_text.data(json.loads(text))
        tree = yaml_tree.parse(flow, "")
    except (ValueError, RecipeError):
        return None
    return (
        flow if tree and json.dumps(yaml_tree.plain(tree), separators=(",", ":"), ensure_ascii=False) == text else None
    )


def _verify(text: str, variants: tuple[str, ...], meant: Settings, at: Location) -> None:
    """A recipe that reads back as anything else is refused, not printed."""
    path = os.path.abspath("imported.yaml")
    try:
        settings = complete_recipe(
            resolve(Selection(path, variants), top=parse_document(text, path, "recipe"))
        ).settings
    except RecipeError as error:
        raise RecipeError.at(at, "import", f"a recipe cannot hold this launch: {error.message}") from None
    for key in settings.keys() | meant.keys():
        if key not in settings or key not in meant or settings[key].value != meant[key].value:
            raise RecipeError.at(at, "import", f"a recipe cannot hold {key} as this launch gives it")
