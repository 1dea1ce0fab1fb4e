"""Does the recipe fit in memory? It is an error only when what is known for certain is already too much."""

from collections.abc import Iterator

from lsgctl.expressions.facts import Facts
from lsgctl.fit import GIB, Budget, fit
from lsgctl.problem import Problem, Severity
from lsgctl.recipe.naming import engine_spelling

_RULE = "cannot-fit-memory"
# The setting to change for each part of a budget.
_CAUSES = {
    "pool": "env.LK_POOL_SLOTS",
    "resident experts": "env.LK_GPU_RESIDENT_MOE_LAYERS",
    "HiCache": "args.hicache-size",
    "offloaded weights": "args.cpu-offload-gb",
}
_FRACTION = "args.mem-fraction-static"


def check(facts: Facts) -> Iterator[Problem]:
    """Reports a GPU or a node whose memory the recipe exceeds."""
    recipe = facts.recipe
    if not (recipe.hardware.gpu or recipe.hardware.ram_gb or "vram_gb" in recipe.hardware.facts):
        return
    result = fit(recipe, facts.shape)
    for gpu in result.gpus:
        limit = gpu.limit if _FRACTION in recipe.settings else gpu.capacity
        if not (limit and gpu.capacity) or limit < 0 or gpu.used <= limit:
            continue
        causes = [_CAUSES[part] for part in gpu.parts if _CAUSES.get(part) in recipe.settings]
        keys = causes or [_FRACTION if gpu.used <= gpu.capacity else "args.tp-size"]
        # With experts in RAM, the dense weights are a difference of two large figures, so they only draw a warning.
        may_exceed = causes or (result.slot_bytes and result.weights_are_known)
        share = f"--mem-fraction-static {recipe.text(_FRACTION)} leaves" if _FRACTION in recipe.settings else "there is"
        message = f"each {gpu.name} needs {_sum(gpu)}, and {share} {limit / GIB:.1f} GiB"
        if gpu.certain > limit or (may_exceed and gpu.used - gpu.parts["CUDA context"] > limit):
            at = recipe.locate(keys[0] if keys[0] in recipe.settings else "model.weights_gb")
            yield Problem(
                at,
                "error" if gpu.certain > limit else "warning",
                _RULE,
                _naming(message, keys),
                "`lsgctl fit` shows where the memory goes",
            )
    ram = result.ram
    if ram.capacity and ram.used - ram.parts["server"] > ram.capacity:
        keys = [_CAUSES[part] for part in ram.parts if part in _CAUSES] or ["hardware.ram_gb"]
        message = f"the ranks on a node need {_sum(ram)} of RAM, and it has {ram.capacity / GIB:.0f} GiB"
        hint = (
            "every rank takes the whole --hicache-size"
            if "HiCache" in ram.parts
            else "`lsgctl fit` shows where the memory goes"
        )
        severity: Severity = "error" if ram.certain > ram.capacity else "warning"
        yield Problem(recipe.locate(keys[0]), severity, _RULE, _naming(message, keys), hint)


def _sum(budget: Budget) -> str:
    parts = ", ".join(f"{part} {size / GIB:.1f}" for part, size in budget.parts.items() if size)
    return f"{budget.used / GIB:.1f} GiB ({parts})"


def _naming(message: str, keys: list[str]) -> str:
    return f"{message}: change {' or '.join(map(engine_spelling, keys))}"
