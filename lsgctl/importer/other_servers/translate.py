"""Replaces each launch of another server with the launch of ours that comes nearest."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from lsgctl.catalog import EngineRef
from lsgctl.catalog.engines import traits_of
from lsgctl.catalog.images import engine_of_image
from lsgctl.checkpoint.gguf_facts import is_gguf
from lsgctl.fit.sizing import sizing
from lsgctl.importer.found import Found, FoundLaunch, Remark, Text, Unknown
from lsgctl.importer.other_servers.address import choose_address
from lsgctl.importer.other_servers.carried import carry_over
from lsgctl.importer.other_servers.chat import choose_chat
from lsgctl.importer.other_servers.context import choose_context
from lsgctl.importer.other_servers.processors import choose_cards, choose_slots, choose_threads
from lsgctl.importer.other_servers.programs import SGLANG_KT
from lsgctl.importer.other_servers.translation import Translation
from lsgctl.importer.other_servers.weights import choose_expert_format, choose_model

_PATH = "args.model-path"


def translate(found: Found, engine: EngineRef | None, model: str | None, dropped: Collection[str]) -> None:
    """Changes `found` in place. Several launches become variants, since each may be for another model."""
    programs = [launch.program or _kt_program(launch, engine, found) for launch in found.launches]
    # Beside plain SGLang, KTransformers' flags do not tell which engine the user means.
    if not (any(programs) if engine else all(programs) and not found.routers):
        return
    launches: dict[str | None, FoundLaunch] = {}
    for number, (launch, program) in enumerate(zip(found.launches, programs, strict=True), start=1):
        new = _translated(launch, program, engine, model, dropped, found) if program else launch
        if all((new.argv, new.env, new.faults) != (each.argv, each.env, each.faults) for each in launches.values()):
            name = launch.variant if launch.variant not in launches else f"launch-{number}"
            launches[name] = replace(new, variant=name)
    found.launches, found.is_fleet = list(launches.values()), False


def _kt_program(launch: FoundLaunch, engine: EngineRef | None, found: Found) -> str | None:
    """A launch with KTransformers' flags stays as it is if the user or its image names a release that has them."""
    names = (word.name if isinstance(word, Unknown) else word for word in launch.argv)
    if not any(re.match(r"--kt[-_]", name or "") for name in names):
        return None
    named = engine or engine_of_image(launch.image or "")
    if named and not traits_of(named.name).plugin:
        if not engine:
            found.notes.append(
                Remark(launch.line, "--engine hybrid would put the bundled engine in KTransformers' place")
            )
        return None
    return SGLANG_KT


def _translated(
    launch: FoundLaunch,
    program: str,
    engine: EngineRef | None,
    wanted: str | None,
    dropped: Collection[str],
    found: Found,
) -> FoundLaunch:
    names = sizing()["new"]["engines"]
    bundled = EngineRef(names["in_ram"], traits_of(names["in_ram"]).default_release)
    work = Translation(launch, program, engine or bundled, [*dropped, *([_PATH] if wanted else [])])
    model, bits = choose_model(work, wanted)
    if not model.path and not work.faults:
        work.refuse(_why_no_model(work))
    if model.has_experts is False and not engine:
        work.engine = bundled._replace(name=names["in_vram"])
        cause = "SGLang loads few families as GGUF, and slowly, so" if is_gguf(model.path) else "If it is too large,"
        work.notes.append(
            "this model has no experts to keep in RAM, so stock SGLang serves it, and all of it has to fit in VRAM. "
            f"{cause} give an AWQ or FP8 checkpoint with --model"
        )
    if engine and not traits_of(engine.name).plugin:
        work.notes.append(f"what these notes say of experts in RAM holds for the bundled engine, not for {engine}")
    work.settings[_PATH] = [model.path]
    carry_over(work)
    choose_cards(work)
    choose_address(work)
    if "slots" in work.table:
        choose_context(work, model)
    choose_threads(work)
    choose_slots(work, model)
    choose_expert_format(work, model, bits)
    choose_chat(work, model)
    work.set_all(sizing()["new"]["in_ram"])
    work.do_without("they change nothing here", *work.unused)
    found.notes += (Remark(launch.line, text) for text in _report(work))
    return _launch_of(work)


def _why_no_model(work: Translation) -> str:
    if "router" in work.given:
        return (
            "this llama-server is a router for several models, and a recipe serves one. Import the file of its "
            "presets, or this launch with --model for each model. `lsgctl export --to llama-swap` then puts the "
            "recipes behind one address"
        )
    return "the launch names no model; give one with --model"


def _report(work: Translation) -> Iterator[str]:
    yield from work.notes
    yield from _grouped("no counterpart for", work.lost)
    yield from _grouped("no need for", work.needless)
    if work.launch.image:
        yield f"the recipe runs on the host, without the image {work.launch.image}"


def _grouped(start: str, options: dict[str, list[str]]) -> list[str]:
    return [f"{start} {', '.join(dict.fromkeys(names))}: {why}" for why, names in options.items() if names]


def _launch_of(work: Translation) -> FoundLaunch:
    argv: list[Text] = []
    env: dict[str, Text] = {}
    for key, words in work.settings.items():
        section, _, name = key.partition(".")
        if section == "env":
            env[name] = words[0]
        elif len(words) == 1 and isinstance(words[0], str):
            argv.append(f"--{name}={words[0]}")  # A value may begin with a dash.
        else:
            argv += [f"--{name}", *words]
    comments = [text[0].upper() + text[1:] for text in _grouped("no counterpart for", work.lost)]
    launch = work.launch
    return FoundLaunch(
        launch.line,
        env,
        argv,
        replicas=launch.replicas,
        hardware=launch.hardware,
        faults=work.faults,
        engine=work.engine,
        reasons=work.reasons,
        waivers=work.waivers,
        comments=comments,
    )
