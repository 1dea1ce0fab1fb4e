"""Does the recipe fit in memory? It is an error only when what is known for certain is already too much."""

from collections.abc import Iterator

from lsgctl.amounts import MIB
from lsgctl.expressions.facts import Facts
from lsgctl.fit import GIB, Budget, Fit, fit
from lsgctl.fit.sizing import sizing
from lsgctl.problem import Problem, Severity
from lsgctl.recipe import Recipe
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
# With any of these flags, `fit` cannot tell how much KV cache one context needs, or how much there is.
_CHANGE_THE_CACHE = {
    f"args.{flag}" for flag in ("max-total-tokens", "dcp-size", "attn-cp-size", "enable-hisparse", "quantization")
}
_SEE_FIT = "`lsgctl fit` shows where the memory goes"


def check(facts: Facts) -> Iterator[Problem]:
    """Reports a GPU or a node whose memory the recipe exceeds."""
    recipe = facts.recipe
    if not (recipe.hardware.gpu or recipe.hardware.ram_gb or "vram_gb" in recipe.hardware.facts):
        return
    result = fit(recipe, facts.shape)
    found = [_vram(recipe, result, gpu) or _context(recipe, result, gpu) for gpu in result.gpus]
    yield from filter(None, [*found, _ram(recipe, result.ram)])


def _vram(recipe: Recipe, result: Fit, gpu: Budget) -> Problem | None:
    is_set = _FRACTION in recipe.settings
    limit = gpu.limit if is_set else gpu.capacity
    if not (limit and gpu.capacity) or limit < 0:
        return None
    if gpu.least_weights and not is_set:
        limit -= sizing()["server"]["least_reserve_mib"] * MIB
    causes = [_CAUSES[part] for part in gpu.parts if _CAUSES.get(part) in recipe.settings]
    is_certain = max(gpu.certain, gpu.least_weights) > limit
    # With experts in RAM, the dense weights are a difference of two large figures, so they only draw a warning.
    may_exceed = causes or (result.slot_bytes and result.weights_are_known)
    is_counted = gpu.least_weights and not recipe.get("args.quantization") and gpu.parts["weights"] > limit
    if not (is_certain or is_counted or (may_exceed and gpu.used - gpu.parts["CUDA context"] > limit)):
        return None
    keys = causes or [_FRACTION if is_set and gpu.used <= gpu.capacity else "args.tp-size"]
    share = f"--mem-fraction-static {recipe.text(_FRACTION)} leaves" if is_set else "there is room for"
    message = _naming(f"each {gpu.name} needs {_sum(gpu)}, and {share} {limit / GIB:.1f} GiB", keys)
    at = recipe.locate(keys[0] if keys[0] in recipe.settings else "model.weights_gb")
    return Problem(at, "error" if is_certain else "warning", _RULE, message, _SEE_FIT)


def _context(recipe: Recipe, result: Fit, gpu: Budget) -> Problem | None:
    """Warns if one context exceeds the KV cache. SGLang starts all the same, and then refuses long prompts."""
    key = "args.context-length"
    if not (key in recipe.settings and gpu.least_weights and gpu.kv_bytes and gpu.left and gpu.capacity):
        return None
    if recipe.settings.keys() & _CHANGE_THE_CACHE or "fp4" in (recipe.text("args.kv-cache-dtype") or ""):
        return None
    left = gpu.left if _FRACTION in recipe.settings else gpu.capacity - gpu.used
    if not 0 < left < gpu.kv_bytes * sizing()["lint"]["kv_cache"]:
        return None
    message = (
        f"--context-length {result.kv_tokens} needs {gpu.kv_bytes / GIB:.1f} GiB of KV cache on each "
        f"{gpu.name}, and the weights leave {left / GIB:.1f} GiB, so long prompts are refused"
    )
    return Problem(recipe.locate(key), "warning", _RULE, message, "lower it, or raise --tp-size")


def _ram(recipe: Recipe, ram: Budget) -> Problem | None:
    if not ram.capacity or ram.used - ram.parts["server"] <= ram.capacity:
        return None
    causes, certain, hint = dict(_CAUSES), ram.certain, _SEE_FIT
    if "HiCache" in ram.parts and "HiCache" in ram.estimated:
        causes["HiCache"] = "args.hicache-ratio"
        certain += ram.parts["HiCache"] * sizing()["lint"]["hicache"] if recipe.get("args.hicache-ratio") else 0
        hint = "every rank takes --hicache-ratio times its KV cache"
    elif "HiCache" in ram.parts:
        hint = "every rank takes the whole --hicache-size"
    keys = [causes[part] for part in ram.parts if part in causes] or ["hardware.ram_gb"]
    message = f"the ranks on a node need {_sum(ram)} of RAM, and it has {ram.capacity / GIB:.0f} GiB"
    severity: Severity = "error" if certain > ram.capacity else "warning"
    return Problem(recipe.locate(keys[0]), severity, _RULE, _naming(message, keys), hint)


def _sum(budget: Budget) -> str:
    parts = ", ".join(f"{part} {size / GIB:.1f}" for part, size in budget.parts.items() if size)
    return f"{budget.used / GIB:.1f} GiB ({parts})"


def _naming(message: str, keys: list[str]) -> str:
    return f"{message}: change {' or '.join(map(engine_spelling, keys))}"
