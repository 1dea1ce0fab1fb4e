"""Other weights of the same model, with which it might fit: smaller quants of its GGUF, and the usual formats."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from lsgctl.amounts import GB
from lsgctl.checkpoint.facts import CheckpointError
from lsgctl.checkpoint.gguf import loads_as_gguf, read_gguf
from lsgctl.checkpoint.gguf_choices import Choice, choices_in_folder
from lsgctl.checkpoint.gguf_facts import GGUF, gguf_repo
from lsgctl.checkpoint.gguf_names import without_quant
from lsgctl.checkpoint.hub import gguf_choices
from lsgctl.checkpoint.quantization import BYTES_PER_WEIGHT
from lsgctl.fit import Shape
from lsgctl.fit.model_facts import model_facts
from lsgctl.fit.shape import shape_from
from lsgctl.fit.sizing import sizing
from lsgctl.fit.weights import Weights, weights_of
from lsgctl.new.search import Search
from lsgctl.recipe import Recipe
from lsgctl.recipe.engine_use import plugin_of

_NO_FILE = os.path.join(os.devnull, "model.gguf")  # No file can have this path, so only the stated sizes count.


def smaller_quants(recipe: Recipe, lacking: float) -> Iterator[Choice]:
    """The quants in the GGUF's repository or folder that are `lacking` bytes smaller at least, the largest first."""
    path, revision = recipe.model.path, recipe.text("args.revision")
    if repo := gguf_repo(path):
        choices = gguf_choices(repo, revision)
    else:
        name = without_quant(path)
        choices = [each for each in choices_in_folder(os.path.dirname(path)) if without_quant(each.name) == name]
    most = model_facts(recipe).facts["weights_gb"] * GB - lacking
    for each in choices:
        with suppress(CheckpointError):
            if each.size <= most and not read_gguf(each.name, revision).refusals:
                yield each


def usual_format(search: Search, is_barred: bool) -> str | None:
    """The most exact of the usual formats that would fit, in words. For an MoE, only the experts are taken to shrink.

    `is_barred` says that an engine cannot run this checkpoint, so even a larger format may help.
    """
    present, now = search.shape.expert_format(), _weights(search)
    for name, quantization in sizing()["new"]["quantized"].items():
        may_help = name != present and (is_barred or (present and BYTES_PER_WEIGHT[name] < BYTES_PER_WEIGHT[present]))
        shape = _with_format(search.shape, quantization)
        then = weights_of(shape, {})
        total = ((now.dense if shape.experts else then.dense) or 0) + (then.experts or 0) + now.engram
        if may_help and _instead(search, shape, total).finds_any:
            return f"a checkpoint in {name.upper()}, of about {total / GB:.0f} GB"
    return None


def usual_gguf(search: Search) -> str | None:
    """The most exact of the usual quants that would fit, in words, if the bundled engine loads this family as GGUF."""
    shape, now, figures = search.shape, _weights(search), sizing()["new"]["ggufs"]
    if not (shape.expert_weights and shape.experts and now.experts and loads_as_gguf(shape.config.get("model_type"))):
        return None
    if not plugin_of(search.base_of(search.engines[-1][0])):
        return None
    unpacked = weights_of(_with_format(shape, None), {}).dense or 0
    dense = (now.dense or 0) if shape.gguf else unpacked * figures["dense_bits"] / 16
    packed = _with_format(shape, {"quant_method": GGUF})
    for quant, bits in figures["expert_bits"].items():
        experts = shape.expert_weights * shape.experts * len(shape.moe_layers) * bits / 8
        if experts < now.experts and _instead(search, packed, dense + experts, experts).finds_any:
            return f"a GGUF such as {quant}, of about {(dense + experts) / GB:.0f} GB"
    return None


def _weights(search: Search) -> Weights:
    return weights_of(search.shape, model_facts(search.base_of(search.engines[0][0]), sizes=True).facts)


def _with_format(shape: Shape, quantization: object) -> Shape:
    return shape_from({**shape.config, "quantization_config": quantization, "expert_dtype": ""})


def _instead(search: Search, shape: Shape, total: float, experts: float = 0) -> Search:
    """The search for a checkpoint of this shape and these bytes. Without `experts`, those are counted."""
    facts = {"config": shape.config, "weights_gb": total / GB, "experts_gb": experts / GB, "draft_gb": 0}
    model, engines = search.base_of(search.engines[0][0]).model, search.engines
    model = model._replace(config=shape.config, weights_gb=total / GB, facts=facts)
    if shape.gguf:
        model, engines = model._replace(path=_NO_FILE, checkpoint=_NO_FILE), engines[-1:]

    @cache
    def base_of(engine: str) -> Recipe:
        return replace(search.base_of(engine), model=model)

    return Search(engines, base_of, search.ground._replace(shape=shape), search.usable, search.context)
