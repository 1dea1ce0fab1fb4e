"""What `serve` and `fit` share, since both take a model in a recipe's place and may ask the hub about it."""

from contextlib import suppress

from lsgctl.checkpoint.facts import CheckpointError
from lsgctl.checkpoint.hub import hub_checkpoint
from lsgctl.checkpoint.known import is_hub_id
from lsgctl.cli import options
from lsgctl.errors import UsageError
from lsgctl.fit import shape_of
from lsgctl.fit.model_facts import forget_checkpoints, model_facts
from lsgctl.fit.weights import weights_of
from lsgctl.recipe import Recipe

# With one of these, the server gets its model in another way than this process would.
_OWN_SOURCE = ("env.HF_HUB_OFFLINE", "env.HF_ENDPOINT", "env.SGLANG_USE_MODELSCOPE")


def fetch_facts(recipe: Recipe) -> None:
    """Reads a hub model's facts unless its size is known already. Raises CheckpointError if that fails."""
    if not is_hub_id(recipe.model.path) or any(map(recipe.get, _OWN_SOURCE)):
        return
    facts = model_facts(recipe, sizes=True).facts
    weights = weights_of(shape_of(recipe), facts, recipe.text("args.quantization"))
    # A model layer that gives the shapes is taken at its word.
    if weights.dense is None or (weights.is_counted and not recipe.model.name):
        hub_checkpoint(recipe.model.path, recipe.text("args.revision"))
        forget_checkpoints()


def try_to_fetch_facts(recipe: Recipe) -> None:
    """As `fetch_facts`, but silent. The server may have access where lsgctl has none, and its own check follows."""
    with suppress(CheckpointError):
        fetch_facts(recipe)


def refuse_sizes(wishes: options.SizeOptions) -> None:
    """Raises if the options that size a new recipe are given with an existing one."""
    if any(wishes):
        hint = "for a recipe, use --set args.context-length=N or --set args.max-running-requests=N"
        raise UsageError("--context and --concurrency size a new recipe, so they need a model and no recipe", hint=hint)
