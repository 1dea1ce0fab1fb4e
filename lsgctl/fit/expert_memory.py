"""How an engine that keeps its experts in host RAM spends VRAM on them. schema/engines.yaml picks the formulas."""

from typing import NamedTuple, Protocol

from lsgctl.amounts import MIB
from lsgctl.catalog.engines import traits_of
from lsgctl.checkpoint.quantization import BYTES_PER_WEIGHT
from lsgctl.recipe import Recipe


class PrefillMemory(NamedTuple):
    """The VRAM of one GPU for streaming experts through it during prefill, in bytes."""

    size: float
    shared_with_pool: float = 0  # The part of `size` that a larger pool would cover at no further cost.
    unknown: tuple[str, ...] = ()  # What the formula leaves out.


class ExpertMemory(Protocol):
    """The formulas in which the engines differ."""

    def layers_with_slots(self, all_layers: float, layers_in_ram: float) -> float:
        """How many layers get slots in the pool."""

    def prefill(self, recipe: Recipe, expert_bytes: float, experts: int, hidden: int, pool: float) -> PrefillMemory:
        """`expert_bytes` is one GPU's part of an expert, `experts` a layer's count, and `pool` the pool's bytes."""


class FixedBuffers:
    """The bundled engine: prefill streams through two buffers of its own, which hold whole experts."""

    def layers_with_slots(self, all_layers: float, layers_in_ram: float) -> float:
        return layers_in_ram

    def prefill(self, recipe: Recipe, expert_bytes: float, experts: int, hidden: int, pool: float) -> PrefillMemory:
        buffer_bytes = number_or_default(recipe, "LSG_PREFILL_BUFFER_MB") * MIB // 2
        experts_in_a_buffer = min(max(1, buffer_bytes // expert_bytes), experts)
        return PrefillMemory(2 * experts_in_a_buffer * expert_bytes)


class SharedArena:
    """Lsglang, by the formulas in its notes: prefill borrows the pool's memory, and costs only what exceeds it."""

    def layers_with_slots(self, all_layers: float, layers_in_ram: float) -> float:
        return all_layers  # Dense and GPU-resident layers get slots too, though they never use them.

    def prefill(self, recipe: Recipe, expert_bytes: float, experts: int, hidden: int, pool: float) -> PrefillMemory:
        # The cutlass kernels stage a wave of experts at a time, other kernels a whole layer. Both double-buffer.
        in_waves = recipe.text("env.LK_GPU_PREFILL_ENGINE", "cutlass") == "cutlass"
        wave = number_or_default(recipe, "LK_GPU_PREFILL_WAVE_EXPERTS")
        staged = 2 * (min(wave, experts) if in_waves and wave > 0 else experts) * expert_bytes
        beyond_pool = max(0, staged - pool)
        fp32_output = max(0, number_or_default(recipe, "LK_GPU_PREFILL_SUB_M")) * hidden * 4
        unknown = "the activation rows of Lsglang's prefill, for which upstream gives no formula"
        return PrefillMemory(beyond_pool + fp32_output, beyond_pool, (unknown,))


_FORMULAS: dict[str, ExpertMemory] = {"fixed-buffers": FixedBuffers(), "shared-arena": SharedArena()}


def expert_memory_of(recipe: Recipe) -> ExpertMemory:
    """The formulas of the recipe's engine."""
    return _FORMULAS[traits_of(recipe.engine.name).expert_memory]


def quantized_at_load(recipe: Recipe, variable: str) -> float | None:
    """The bytes of a weight in the format that LSG_QUANTIZE or LSG_QUANTIZE_DENSE names, if the engine reads it."""
    key = f"env.{variable}"
    return BYTES_PER_WEIGHT.get(recipe.text(key) or "") if recipe.catalog.entry(key) else None


def prefills_on_gpu(recipe: Recipe) -> bool:
    """Whether long prompts stream their experts through the GPU. A threshold of 0 tokens turns that off."""
    if recipe.text("args.device") == "cpu":
        return False
    key = "env.LK_GPU_PREFILL_MIN_TOKENS"
    default = recipe.catalog.default(key)
    if not recipe.get(key) and default and default.kind == "computed":
        return True  # The engine chooses the threshold itself, so it needs the buffers.
    return number_or_default(recipe, "LK_GPU_PREFILL_MIN_TOKENS") > 0


def number_or_default(recipe: Recipe, variable: str) -> int:
    """A variable's value in the recipe, or else its default in the engine's catalog, or else 0."""
    default = recipe.catalog.default(f"env.{variable}")
    return recipe.number(f"env.{variable}", int(default.text) if default and default.text else 0)
