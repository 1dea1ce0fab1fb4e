"""Does the engine take this checkpoint, and do the parsers suit its family?"""

from collections.abc import Iterator, Mapping
from typing import Any

from lsgctl.catalog.engines import traits_of
from lsgctl.catalog.releases import in_range
from lsgctl.checkpoint.conventions import conventions
from lsgctl.checkpoint.facts import CONFIG, PARAMS, mapping
from lsgctl.checkpoint.families import family_of
from lsgctl.checkpoint.layout import has_mistral_name
from lsgctl.checkpoint.quantization import method_of
from lsgctl.expressions.facts import Facts
from lsgctl.fit.model_facts import model_facts
from lsgctl.fit.shape import impossible_dimension
from lsgctl.problem import Problem, Severity
from lsgctl.recipe.engine_use import keeps_experts_in_ram

_RULE = "unsupported-model"
_INTEGER_METHODS = {"awq": "AWQ", "gptq": "GPTQ", "auto_round": "AutoRound"}
# These parsers go by the checkpoint's chat template, so they suit any family.
_FOR_ANY_FAMILY = ("auto", "response_template")


def check(facts: Facts) -> Iterator[Problem]:
    """Reports what the engine would refuse as it loads, and a parser that would miss what the model writes."""
    yield from _parsers(facts)
    yield from _mistral_layout(facts)
    recipe, shape = facts.recipe, facts.shape
    if impossible := impossible_dimension(shape):
        yield Problem(recipe.locate("model"), "error", _RULE, impossible)
    taken = traits_of(recipe.engine.name).support.get("checkpoints")
    if not (taken and keeps_experts_in_ram(recipe)) or shape.gguf:
        return
    at, flag = recipe.locate("model"), recipe.text("args.quantization")
    if not shape.experts and shape.layers and model_facts(recipe).is_whole:
        message = "the bundled engine runs routed experts, and this model's config names none"
        yield Problem(at, "warning", _RULE, message, "use engine: sglang")
    # Only a warning if layers are left to SGLang, since those may be the layers that the engine cannot take.
    severity: Severity = "warning" if recipe.text("env.LK_GPU_RESIDENT_MOE_LAYERS") else "error"
    if shape.activation and not any(shape.activation in names for names in taken["activations"].values()):
        message = f"the bundled engine cannot run experts with the activation {shape.activation}"
        yield Problem(at, severity, _RULE, message, "use another engine")
    mend = "use the model's FP8, NVFP4, AWQ or BF16 checkpoint"
    if what_format := _format_not_taken(shape.quantization, flag, taken):
        yield Problem(at, severity, _RULE, f"the bundled engine cannot load {what_format}", mend)
    wanted, on_disk = recipe.text("env.LSG_QUANTIZE"), shape.expert_format()
    if wanted and on_disk not in (None, "bf16"):
        message = f"LSG_QUANTIZE={wanted} quantises only 16-bit experts, and this checkpoint's are {on_disk}"
        yield Problem(recipe.locate("env.LSG_QUANTIZE"), "error", _RULE, message, "drop it, or use the BF16 checkpoint")
    if flag and not shape.quantization and model_facts(recipe).is_whole:
        message = f"--quantization {flag} cannot quantise the bundled engine's experts as they load"
        yield Problem(recipe.locate("args.quantization"), severity, _RULE, message, "set LSG_QUANTIZE instead")


def _mistral_layout(facts: Facts) -> Iterator[Problem]:
    """Older releases look for Mistral's own file only if the path has the name of certain models."""
    recipe, table = facts.recipe, conventions()["mistral"]
    if facts.shape.config.get("config_format") != "mistral" or recipe.text("args.model-config-parser") == "mistral":
        return
    if not has_mistral_name(recipe.model.path) and any(in_range(recipe.engine, each) for each in table["need_a_name"]):
        message = f"the checkpoint has {PARAMS} and no {CONFIG}, and this release does not look for that file"
        yield Problem(recipe.locate("model"), "error", _RULE, message, "add --model-config-parser mistral")


def _format_not_taken(said: Mapping[str, Any], flag: str | None, taken: Mapping[str, Any]) -> str | None:
    method = method_of(said)
    if flag in taken["methods"] and method not in taken["methods"]:
        return None  # SGLang then reads the checkpoint by the flag's method.
    if method and method not in taken["methods"]:
        return f"{method} experts"
    integers = _INTEGER_METHODS.get(taken["methods"].get(method))
    if integers and said.get("bits", taken["integer_bits"]) != taken["integer_bits"]:
        return f"{integers} experts of {said['bits']} bits"
    if integers == "GPTQ" and said.get("desc_act") and said.get("group_size") != -1 and not said.get("static_groups"):
        return "GPTQ experts with activation reordering (desc_act)"
    groups = [mapping(mapping(group).get("weights")) for group in mapping(said.get("config_groups")).values()]
    described = [weights for weights in groups if "strategy" in weights]
    # A config does not always say which group has the experts, so one supported group is enough.
    if method == "compressed_tensors" and described and not any(_is_taken(each, taken[method]) for each in described):
        weights = described[0]
        kind = (
            f"{'' if weights.get('symmetric', True) else 'asymmetric '}{weights.get('type')}{weights.get('num_bits')}"
        )
        order = f", actorder {weights['actorder']}" if weights.get("actorder") else ""
        return f"compressed-tensors experts in {kind} by {weights['strategy']}{order}"
    return None


def _is_taken(weights: Mapping[str, Any], table: Mapping[str, Any]) -> bool:
    return (weights.get("actorder") or None) in table["actorder"] and any(
        weights["strategy"] in scheme["strategy"]
        and (weights.get("symmetric", True) or scheme.get("asymmetric"))
        and all(weights.get(key) == scheme[key] for key in ("type", "num_bits", "group_size") if key in scheme)
        for scheme in table["schemes"]
    )


def _parsers(facts: Facts) -> Iterator[Problem]:
    recipe = facts.recipe
    for flag, kind in (("reasoning-parser", "reasoning"), ("tool-call-parser", "tools")):
        setting, entry = recipe.settings.get(f"args.{flag}"), recipe.catalog.flags.get(flag)
        if not (setting and entry) or setting.text in _FOR_ANY_FAMILY:
            continue
        if entry.choices and setting.text not in entry.choices:
            continue  # The rule `invalid-choice` reports this value.
        family = family_of(facts.shape.config)
        path = recipe.model.checkpoint
        # A template of the recipe's own may ask for another member's format.
        own = getattr(family, kind) if recipe.get("args.chat-template") else family.suited(kind, path)
        if not own or setting.text in own:
            continue
        if setting.text in getattr(family, kind):
            message = f"--{flag} {setting.text} reads the output of other {family.name} models, and not of {path}"
        else:
            message = f"--{flag} {setting.text} reads another family's output, and this model is of {family.name}'s"
        right = family.parsers(path).get(flag, own[0])
        yield Problem(setting.value_location, "warning", "wrong-parser", message, f"use {right}")
