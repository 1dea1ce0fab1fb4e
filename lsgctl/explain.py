"""Where a setting's value comes from, what it overrode, and what is known of it."""

import sys
import textwrap
from collections.abc import Iterator
from typing import Any

from lsgctl.catalog import Default, tidy_flag
from lsgctl.catalog.differences import timeline
from lsgctl.catalog.extract.engine_help import engine_help
from lsgctl.catalog.history import removal
from lsgctl.errors import LsgctlError
from lsgctl.masking import MASK
from lsgctl.paths import short_name
from lsgctl.problem import COMMAND_LINE, Location, did_you_mean
from lsgctl.recipe import Evidence, Recipe, Setting
from lsgctl.recipe.evidence import describe_result
from lsgctl.recipe.naming import canonical_key, setting_key
from lsgctl.recipe.secrets import is_literal_secret, shown_value


def explain(recipe: Recipe, written: str) -> dict[str, Any]:
    """All that is known of one setting, in the shape of `lsgctl explain --format json`.

    `written` is the setting in any spelling, such as `args.tp-size`, `--tp-size` or `LK_THREADS`.
    """
    catalog = recipe.catalog
    key = _key_meant(written, recipe)
    entry = catalog.entry(key) if key == canonical_key(key, catalog) else None
    setting, removed = recipe.settings.get(key), recipe.removed.get(key)
    setting = setting or next((each for each in recipe.settings.values() if each.label == key), None)
    if not (setting or entry or removed or timeline(key, catalog)):
        known = [
            *recipe.settings,
            *(f"args.{name}" for name in catalog.spellings),
            *(f"env.{name}" for name in catalog.variables),
        ]
        raise LsgctlError(f"neither the recipe nor {catalog.source} has {key}", hint=did_you_mean(key, known))
    earlier = list(setting.history()) if setting else [removed[0], *removed[0].history()] if removed else []
    pin = setting and setting.pin
    return {
        "setting": setting.label if setting else key,
        **(_origin(setting, recipe) if setting else {"value": None}),
        "template": setting
        and setting.template
        and (MASK if is_literal_secret(setting, catalog) else setting.template),
        "unset_at": removed and _full_place(removed[1]),
        "overrode": [_origin(each, recipe) for each in earlier],
        "default": entry and entry.default._asdict(),
        "engine": str(catalog.source),
        "choices": list(entry.choices) if entry else [],
        "pin": pin and {"why": pin.why, "evidence": pin.evidence and _evidence(pin.evidence)},
        "difference": recipe.differences.get(key),
    }


def background(recipe: Recipe, key: str) -> dict[str, Any]:
    """What `explain` adds for a single setting: its history across releases, and the engine's own help."""
    key = _key_meant(key, recipe)
    found = engine_help(recipe.python or sys.executable, key)
    return {
        "history": [{"engine": str(engine), **change._asdict()} for engine, change in timeline(key, recipe.catalog)],
        "help": found and found._asdict(),
    }


def _key_meant(written: str, recipe: Recipe) -> str:
    """The setting's key. A removed flag's full name means that flag, even if it now abbreviates another flag."""
    key, catalog = setting_key(written), recipe.catalog
    section, _, name = key.partition(".")
    full = f"args.{tidy_flag(name)}"
    if section == "args" and catalog.spell(name).how == "abbreviated" and removal(full, catalog):
        return full
    return canonical_key(key, catalog)


def as_text(explained: dict[str, Any]) -> Iterator[str]:
    """The lines that show a result of `explain` to a person."""
    value = explained["value"]
    yield f"{explained['setting']} {'is not set' if value is None else '= ' + (value or repr(''))}"
    if value is not None:
        yield f"  set by    {_place(explained)}"
    unset_at = explained["unset_at"] and short_name(explained["unset_at"])
    for label, text in (
        ("template", explained["template"]),
        ("unset at", unset_at),
        ("upstream", explained["difference"]),
    ):
        if text:
            yield f"  {label:9} {text}"
    for earlier in explained["overrode"]:
        yield f"  overrode  {earlier['value']} from {_place(earlier)}"
    default = explained["default"]
    yield (f"  default   {Default(**default) if default else 'not in the catalog'} on {explained['engine']}")
    if pin := explained["pin"]:
        yield f"  pinned    {pin['why']}"
        if evidence := pin["evidence"]:
            yield f"  evidence  {evidence['name']} ({short_name(evidence['file'])}): {evidence['verdict']}"
            scope = ", ".join(f"{key} {value}" for key, value in evidence.get("scope", {}).items())
            details = [f"source: {evidence.get('source', 'not given')}", f"scope: {scope or 'not given'}"]
            details += [
                *(f"starts of the {side}: {count}" for side, count in evidence.get("starts", {}).items()),
                *map(describe_result, evidence["results"]),
                *(f"caveat: {each}" for each in evidence["caveats"]),
            ]
            yield from (f"            {line}" for line in details)
    if own_help := explained.get("help"):
        yield from _labelled(
            "help", [*textwrap.wrap(own_help["text"], 100), f"(from the installed {own_help['engine']})"]
        )
    yield from _labelled("history", [_change_text(each) for each in explained.get("history", ())])


def _labelled(label: str, lines: list[str]) -> Iterator[str]:
    return (f"  {'' if number else label:9} {line}" for number, line in enumerate(lines))


def _change_text(change: dict[str, Any]) -> str:
    old, new = change["old"] or "none", change["new"] or "none"
    what = {"added": f"added; default {new}", "removed": "removed", "default": f"default {old} -> {new}"}
    text = "deprecated" if new == "deprecated" else what.get(change["kind"], f"{old} -> {new}")
    return f"{change['engine']}: {text}" + (f" ({change['note']})" if change["note"] else "")


def _full_place(location: Location) -> str:
    """The place with the file's real path, since programs that read the JSON may open the file."""
    return location.file if location == COMMAND_LINE else ":".join(map(str, location))


def _origin(setting: Setting, recipe: Recipe) -> dict[str, Any]:
    return {"value": shown_value(setting, recipe), "layer": setting.layer, **setting.location._asdict()}


def _place(origin: dict[str, Any]) -> str:
    if origin["file"] == COMMAND_LINE.file:
        return str(origin["layer"])
    return f"{origin['layer']}, {short_name(origin['file'])}:{origin['line']}"


def _evidence(evidence: Evidence) -> dict[str, Any]:
    facts = {key: value for key, value in evidence.data.items() if key not in ("schema", "setting")}
    return {
        "name": evidence.name,
        "file": evidence.location.file,
        **facts,
        "results": evidence.results,
        "caveats": evidence.caveats,
    }
