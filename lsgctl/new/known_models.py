"""The checkpoints that the library's model layers describe."""

import os
from functools import cache
from typing import NamedTuple

from lsgctl.amounts import GB
from lsgctl.checkpoint.known import is_hub_id
from lsgctl.fit import Shape
from lsgctl.fit.model_facts import bundled_facts, bundled_layer, bundled_paths
from lsgctl.fit.shape import shape_from
from lsgctl.fit.weights import weights_of


class KnownModel(NamedTuple):
    """A checkpoint that can be sized without the network. `format` is that of its experts, or of a dense model."""

    layer: str
    path: str
    gb: float
    format: str
    shape: Shape


@cache
def known_models() -> list[KnownModel]:
    """Every layer that states a hub id and enough of its size."""
    found = []
    for path in bundled_paths():
        facts = bundled_facts(path)
        shape = shape_from(facts.get("config", {}))
        if is_hub_id(path) and (total := weights_of(shape, facts).total) and (stored := shape.expert_format()):
            found.append(KnownModel(bundled_layer(path) or path, path, total / GB, stored, shape))
    return found


def same_shape(shape: Shape, checkpoint: str) -> list[KnownModel]:
    """The known checkpoints of this shape in other formats. Those that share the name come first, then the largest."""
    words = _words(checkpoint)

    def order(model: KnownModel) -> tuple[int, float]:
        return -len(words & _words(model.path)), -model.gb

    alike = (each for each in known_models() if _outline(each.shape) == _outline(shape))
    return sorted((each for each in alike if each.format != shape.expert_format()), key=order)


def _words(checkpoint: str) -> set[str]:
    return set(os.path.basename(checkpoint.rstrip("/")).lower().split("-"))


def _outline(shape: Shape) -> tuple[object, ...]:
    return shape.layers, shape.hidden, shape.heads, shape.experts, shape.expert_intermediate, shape.whole("vocab_size")
