"""A model in GGUF, llama.cpp's format."""

from lsgctl.checkpoint.gguf_facts import is_gguf
from lsgctl.expressions.facts import Facts
from lsgctl.expressions.names import fact
from lsgctl.fit.formulas import Formulas


@fact()
def gguf(facts: Facts) -> bool:
    """Whether the model is a GGUF, by its path."""
    return is_gguf(facts.recipe.model.path)


@fact()
def gguf_architecture(facts: Facts) -> str | None:
    """llama.cpp's name for a GGUF's family, such as `qwen3moe`."""
    return ((own := facts.shape.gguf) and own.architecture) or None


@fact()
def gguf_types(facts: Facts) -> frozenset[str] | None:
    """The types of a GGUF's tensors, such as `Q4_K`."""
    return frozenset(own.types) if (own := facts.shape.gguf) and own.types else None


@fact()
def gguf_block(facts: Facts) -> int | None:
    """The most channels of an expert that one block of a GGUF holds."""
    return ((own := facts.shape.gguf) and own.block) or None


@fact()
def gguf_shards(facts: Facts) -> int:
    """The files that a GGUF has, as far as its name or its header tells."""
    from lsg_gguf import shard_names

    return max(len(shard_names(facts.recipe.model.path)), own.shards if (own := facts.shape.gguf) else 0)


@fact()
def gguf_has_draft(facts: Facts) -> bool | None:
    """Whether a GGUF has a draft head. Many leave out the head that the original checkpoint has."""
    return bool(Formulas(facts.shape)["draft_layers"]) if facts["gguf_architecture"] else None
