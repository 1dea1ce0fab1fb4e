"""Compares `fit`'s decode estimate with measured runs, ours and published ones. It needs no GPU.

    python -m benchmarks.serving.decode_estimate

The runs are in tests/data/decode-rates.yaml. Their formats are often GGUF's, so the bytes are counted from the bits.
"""

from collections.abc import Mapping
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from lsgctl.fit.decode_rate import miss_rate, seconds
from lsgctl.fit.reads import Reads
from lsgctl.fit.shape import shape_from
from lsgctl.fit.sizing import sizing
from lsgctl.fit.weights import outer_weights, weights_of
from lsgctl.host.cards import cards_of
from lsgctl.recipe import Overrides, load

RUNS = Path(__file__).parents[2] / "tests/data/decode-rates.yaml"
READ_OF_NOMINAL = 0.7  # The share of its channels' nominal rate at which RAM is usually read.
SHORT_CONTEXT = 10_000  # The estimate is for a short prompt.
WITH_COPIES = "experts in RAM, bundled engine that copies during attention"


def config_of(model: Mapping[str, Any]) -> dict[str, Any]:
    """The model's config in 16 bits."""
    layer = load("granite-3.1-1b/cpu", Overrides(model=model["layer"])).model.config if "layer" in model else {}
    return {**layer, **model.get("config", {}), "quantization_config": {}, "expert_dtype": ""}


def estimate(run: Mapping[str, Any], config: Mapping[str, Any]) -> float:
    """Tokens a second. A run that replayed routing has its own hit rate."""
    shape = shape_from(config)
    weights, outer = weights_of(shape, {}), outer_weights(shape)
    head = (outer.head or outer.embedding) * run.get("head_bits", run["dense_bits"]) / 16
    dense = ((weights.dense or 0) - sum(outer)) * run["dense_bits"] / 16 + head
    moe_layers, top_k = len(shape.moe_layers) if shape.experts else 0, shape.top_k or 0
    expert = (shape.expert_weights or 0) * run["expert_bits"] / 8
    in_ram = 0 if run.get("vram_layers") == "all" else moe_layers - run.get("vram_layers", 0)
    cards = cards_of({"gpu": run["gpus"]}) if run["gpus"] else ()
    tp = len(cards) if run.get("split") == "tp" else 1
    held = dense + (moe_layers - in_ram) * top_k * expert
    reads = Reads(cards, tp, shape.layers or 0, held, in_ram, shape.experts or 0, top_k, expert, run.get("slots", 0))
    ram = run.get("ram_gb_per_s") or run.get("nominal_ram_gb_per_s", 1) * READ_OF_NOMINAL
    stages = len(cards) if run.get("split") == "layers" else 1
    handing_over = (stages - 1) * sizing()["decode"]["ms_a_further_stage"] / 1000
    return 1 / (seconds(reads, ram, 1 - run["hit_rate"] if "hit_rate" in run else miss_rate(reads)) + handing_over)


def kind_of(run: Mapping[str, Any]) -> str:
    """The row of the table that a run belongs to."""
    if run.get("copies_during_attention"):
        return WITH_COPIES
    if not run["gpus"]:
        return "no GPU, " + ("bundled engine" if run["engine"] == "hybrid" else "other engines")
    if run.get("vram_layers") != "all":
        return "experts in RAM, " + ("bundled engine" if run["engine"] == "hybrid" else "other engines")
    return "all in VRAM, " + ("data-centre cards" if run["gpus"][0][0] in "HB" else "desktop cards")


def ratios() -> dict[str, list[float]]:
    """The estimate over the measured rate, for each run of each kind."""
    data = yaml.safe_load(RUNS.read_text())
    configs = {name: config_of(model) for name, model in data["models"].items()}
    found: dict[str, list[float]] = {}
    for run in data["rows"]:
        if run.get("context", 0) < SHORT_CONTEXT:
            found.setdefault(kind_of(run), []).append(estimate(run, configs[run["model"]]) / run["tokens_per_s"])
    return dict(sorted(found.items()))


if __name__ == "__main__":
    print("| estimate over measured | runs | median | range |\n|---|---|---|---|")
    for kind, each in ratios().items():
        print(f"| {kind} | {len(each)} | {median(each):.2f} | {min(each):.2f} to {max(each):.2f} |")
