"""Adds up a recipe's memory: for each kind of GPU, and for the host. What cannot be known is named, not guessed."""

from dataclasses import dataclass, field

from lsgctl.catalog.parsing import parse_layers
from lsgctl.cluster import ranks_on_node
from lsgctl.fit.expert_memory import PrefillMemory, expert_memory_of, prefills_on_gpu
from lsgctl.fit.shape import BYTES_PER_WEIGHT, Shape, shape_of
from lsgctl.host import find_gpu
from lsgctl.recipe import Recipe
from lsgctl.recipe.engine_use import keeps_experts_in_ram

GIB = 2**30
GB = 10**9
# Stands in for --mem-fraction-static where a recipe leaves it to the server, which computes it from the GPU and the
# model. The result then says that it is assumed.
ASSUMED_FRACTION = 0.88


@dataclass(frozen=True)
class Budget:
    """The memory of one GPU or of one host, in bytes.

    `parts` is what the recipe is known to put there. `limit` is how much of `capacity` those parts and the KV cache may
    take together: on a GPU, the share that --mem-fraction-static allows.
    """

    name: str
    capacity: float | None
    limit: float | None
    parts: dict[str, float]

    @property
    def used(self) -> float:
        """The sum of the parts."""
        return sum(self.parts.values())

    @property
    def left(self) -> float | None:
        """What remains of the limit. It is negative if the parts do not fit, and None if the limit is unknown."""
        return None if self.limit is None else self.limit - self.used


@dataclass
class Fit:
    """A recipe's memory: a budget for each kind of GPU, one for a node's RAM, and in `unknown` what could not be
    counted.
    """

    gpus: list[Budget] = field(default_factory=list)
    ram: Budget = field(default_factory=lambda: Budget("RAM", None, None, {}))
    slot_bytes: float | None = None  # What one more slot in every layer costs one GPU.
    largest_pool: int | None = None
    kv_bytes_per_token: float | None = None
    weights_are_exact: bool = False  # False if some setting may shrink the weights by an unknown amount.
    unknown: list[str] = field(default_factory=list)

    @property
    def fits(self) -> bool:
        """False only if what is known already exceeds a limit."""
        return all((budget.left or 0) >= 0 for budget in (*self.gpus, self.ram))


def fit(recipe: Recipe, shape: Shape | None = None) -> Fit:
    """Adds up the recipe's memory. Pass `shape` if you have it already, to save reading the model's config again."""
    return _Calculation(recipe, shape or shape_of(recipe)).add_up()


class _Calculation:
    """One call of `fit`. `vram` collects the bytes on one GPU by their use, and `ram` those on one node."""

    def __init__(self, recipe: Recipe, shape: Shape) -> None:
        self.recipe, self.shape, self.result = recipe, shape, Fit()
        self.tp = max(1, recipe.number("args.tp-size", 1))
        self.shards = self.tp * max(1, recipe.number("args.pp-size", 1))
        self.formulas = expert_memory_of(recipe)
        self.prefill = PrefillMemory(0)
        self.vram: dict[str, float] = {}
        self.ram: dict[str, float] = {}

    def add_up(self) -> Fit:
        recipe, result = self.recipe, self.result
        weights = recipe.model.weights_gb and recipe.model.weights_gb * GB
        if not weights:
            result.unknown.append("the weights on the GPU: set model.weights_gb")
        if keeps_experts_in_ram(recipe):
            self._with_experts_in_ram(weights)
        elif weights:
            self._with_experts_in_vram(weights)
        if recipe.is_on("args.enable-hierarchical-cache"):
            if size := recipe.number("args.hicache-size", 0):
                self.ram["HiCache"] = size * GB * ranks_on_node(recipe)
            else:
                result.unknown.append(
                    "HiCache's RAM, which is a multiple of the KV cache, whose size the server chooses"
                )
        fp8_cache = "fp8" in (recipe.text("args.kv-cache-dtype") or "")
        stated = recipe.model.facts.get("kv_bytes_per_token")
        result.kv_bytes_per_token = stated or self.shape.kv_bytes_per_token(self.tp, 1 if fp8_cache else 2)
        if recipe.text("args.device") == "cpu":
            # Without a GPU, all that would be in VRAM is in RAM, once for each rank.
            self.ram |= {name: size * ranks_on_node(recipe) for name, size in self.vram.items()}
        else:
            result.gpus = self._gpus()
            self._largest_pool()
        ram = recipe.hardware.ram_gb and recipe.hardware.ram_gb * GIB
        result.ram = Budget("RAM", ram, ram, self.ram)
        if not ram:
            result.unknown.append("the host's RAM: set hardware.ram_gb")
        return result

    def _with_experts_in_vram(self, weights: float) -> None:
        """Stock SGLang: the whole checkpoint is split evenly over the GPUs."""
        recipe = self.recipe
        offloaded = recipe.number("args.cpu-offload-gb", 0) * GIB
        self.vram["weights"] = max(0, weights / self.shards - offloaded)
        if offloaded:
            self.ram["offloaded weights"] = offloaded * ranks_on_node(recipe)
        flags_that_move_weights = (
            "kt-weight-path",
            "enable-paged-experts",
            "offload-group-size",
            "ple-offload-embedding",
            "engram-config",
        )
        reasons = [f"--{flag}" for flag in flags_that_move_weights if f"args.{flag}" in recipe.settings]
        reasons += [key.removeprefix("env.") for key in recipe.settings if key.endswith("_HOST_TABLE")]
        if recipe.get("args.quantization") and not self.shape.quantization:
            reasons.append("--quantization")
        self.result.weights_are_exact = not reasons
        self.result.unknown += [f"how far {reason} shrinks the weights on the GPU" for reason in reasons]

    def _with_experts_in_ram(self, weights: float | None) -> None:
        """The experts go to RAM, except those of GPU-resident layers. The GPUs hold the rest, the pool
        and the buffers.
        """
        recipe, shape = self.recipe, self.shape
        on_disk = shape.expert_format(recipe.text("args.quantization"))
        stored = self.formulas.quantized_at_load(recipe)
        if not (shape.expert_weights and shape.experts and shape.layers and on_disk):
            needs = "num_hidden_layers, hidden_size, moe_intermediate_size and the number of experts"
            self.result.unknown.append(f"the experts' size: model.config needs {needs}, and a known quantisation")
            return
        expert_bytes = shape.expert_weights * BYTES_PER_WEIGHT.get(stored or on_disk, BYTES_PER_WEIGHT[on_disk])
        chosen = parse_layers(recipe.text("env.LK_GPU_RESIDENT_MOE_LAYERS") or "")[0]
        resident = sum(layer in shape.moe_layers for layer in chosen)
        layers_in_ram = len(shape.moe_layers) - resident
        layer_on_disk = shape.experts * shape.expert_weights * BYTES_PER_WEIGHT[on_disk]
        if weights:
            self.vram["weights"] = max(0, weights - len(shape.moe_layers) * layer_on_disk) / self.shards
        if resident:
            self.vram["resident experts"] = resident * layer_on_disk / self.shards
        self.ram["experts"] = layers_in_ram * shape.experts * expert_bytes * ranks_on_node(recipe) / self.shards
        self.result.slot_bytes = (
            self.formulas.layers_with_slots(shape.layers, layers_in_ram) * expert_bytes / self.shards
        )
        if slots := min(max(0, recipe.number("env.LK_POOL_SLOTS", 0)), shape.experts):
            self.vram["pool"] = slots * self.result.slot_bytes
        if prefills_on_gpu(recipe):
            pool = self.vram.get("pool", 0)
            self.prefill = self.formulas.prefill(recipe, expert_bytes / self.tp, shape.experts, shape.hidden or 0, pool)
            self.vram["prefill buffers"] = self.prefill.size
            if self.prefill.unknown:
                self.result.unknown.append(self.prefill.unknown)

    def _gpus(self) -> list[Budget]:
        hardware = self.recipe.hardware
        try:
            fraction = float(self.recipe.text("args.mem-fraction-static") or "")
        except ValueError:
            fraction = ASSUMED_FRACTION
            self.result.unknown.append(f"--mem-fraction-static, which the server computes: {fraction} is assumed")
        budgets = []
        for name in dict.fromkeys(hardware.gpu or ("GPU",)):
            known = find_gpu(name)
            gibibytes = hardware.facts.get("vram_gb") or (known and known.vram_gb)
            if not gibibytes:
                self.result.unknown.append(f"the memory of the {name}: set hardware.gpu or hardware.vram_gb")
            capacity = gibibytes * GIB if gibibytes else None
            budgets.append(Budget(name, capacity, capacity and capacity * fraction, self.vram))
        return budgets

    def _largest_pool(self) -> None:
        """Finds the most slots that fit, leaving room for the KV cache of --max-total-tokens or --context-length."""
        result = self.result
        lefts = [gpu.left for gpu in result.gpus if gpu.left is not None]
        if not (result.slot_bytes and lefts and self.shape.experts):
            return
        tokens = self.recipe.number("args.max-total-tokens", self.recipe.number("args.context-length", 0))
        if not (tokens and result.kv_bytes_per_token):
            result.unknown.append("the KV cache's size, so the figure for the largest pool does not allow for it")
        room = min(lefts) + self.vram.get("pool", 0) - tokens * (result.kv_bytes_per_token or 0)
        if room >= self.vram.get("pool", 0):
            room += self.prefill.shared_with_pool
        result.largest_pool = int(min(max(0, room // result.slot_bytes), self.shape.experts))
