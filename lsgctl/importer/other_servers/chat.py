"""How the server writes prompts and reads answers: templates, thinking, tool calls and drafts."""

import json
from typing import Any

from lsgctl.checkpoint.families import Family, family_of
from lsgctl.checkpoint.gguf_facts import GgufFacts, is_gguf
from lsgctl.files import parse_json
from lsgctl.fit.formulas import Formulas
from lsgctl.fit.shape import shape_from
from lsgctl.importer.other_servers.models import Model
from lsgctl.importer.other_servers.options import OFF, ON, as_switch
from lsgctl.importer.other_servers.translation import Translation

_VALUES = "args.default-chat-template-kwargs"
_TOOLS, _DRAFT = "args.tool-call-parser", "args.speculative-algorithm"


def choose_chat(work: Translation, model: Model) -> None:
    """Gives the recipe what an agent needs, and the launch's own wishes for the template."""
    if work.text("embedding") == ON:
        work.set("args.is-embedding", True, sources=["embedding"])
    if "args.is-embedding" in work.settings:
        return
    as_gguf = GgufFacts().as_config() if is_gguf(model.path) else {}
    family = family_of(model.config or {"model_type": model.model_type, **as_gguf})
    if as_gguf and model.config and not Formulas(shape_from(model.config))["draft_layers"]:
        family = family._replace(draft={})
    _parsers(work, family, model)
    work.set("args.enable-cache-report", True, "answers count their cached tokens")
    if family.remote_code and "args.trust-remote-code" not in work.settings:
        work.notes.append("this model runs Python code from its repository; to allow that, set trust-remote-code")
    _template(work)
    _template_values(work)
    _draft(work, family)


def _parsers(work: Translation, family: Family, model: Model) -> None:
    for flag, parser in () if "args.skip-tokenizer-init" in work.settings else family.parsers(model.name).items():
        entry = work.catalog.flags.get(flag)
        if entry and parser in (entry.choices or (parser,)):
            work.set(f"args.{flag}", parser, f"for the {family.name} family")
    if model.path and _TOOLS not in work.settings and not work.is_unset(_TOOLS):
        work.notes.append("no tool-call-parser is known for this model, so tool calls come back as text")
    if work.text("thinking-format") in ("none", "deepseek-legacy"):
        work.lose("with a reasoning-parser, thinking always comes in reasoning_content", "thinking-format")


def _draft(work: Translation, family: Family) -> None:
    asked = {each: work.text(each, _DRAFT) or OFF for each in ("draft-head", "draft-type")}
    wishes = [each for each, value in asked.items() if value not in (OFF, "none")]
    if family.draft and not work.on_cpu and (asked["draft-head"] == ON or "mtp" in asked["draft-type"]):
        work.set(_DRAFT, family.draft["speculative-algorithm"], "drafts with the checkpoint's own head", wishes)
    if _DRAFT not in work.settings:
        work.lose("the server runs without a draft", *wishes)
    elif wishes:
        for flag, value in family.draft.items():
            work.set(f"args.{flag}", value)


def _template(work: Translation) -> None:
    file = work.text("template-file", "args.chat-template")
    if file and work.has_other_paths:
        work.lose("the path does not hold here; set chat-template to the file's path on this host", "template-file")
    elif file and not file.endswith(".jinja"):
        work.lose("SGLang reads a template only from a .jinja file; rename it and set chat-template", "template-file")
    elif file:
        work.set("args.chat-template", file, sources=["template-file"])


def _template_values(work: Translation) -> None:
    values: Any = {}
    sources = []
    if text := work.text("template-values", _VALUES):
        try:
            values, sources = parse_json(text), ["template-values"]
        except ValueError:
            values = None
        if not isinstance(values, dict):
            work.refuse(f"{work.given['template-values'].spelling} takes a JSON object; is a quote missing?")
            return
    thinking, budget = as_switch(work.text("thinking", _VALUES) or ""), work.number("thinking-budget", _VALUES)
    if thinking in (ON, OFF) or budget == 0:
        # Templates know the switch by one of two names.
        values |= dict.fromkeys(("enable_thinking", "thinking"), thinking == ON and budget != 0)
        sources += ["thinking", *(["thinking-budget"] if budget == 0 else [])]
    if budget and budget > 0:
        work.lose("the model thinks for as long as it likes", "thinking-budget")
    if (effort := work.text("effort", _VALUES)) not in (None, "default"):
        values["reasoning_effort"] = effort
        sources.append("effort")
    if values:
        work.set(_VALUES, json.dumps(values, separators=(",", ":"), ensure_ascii=False), sources=sources)
