"""What `lsgctl tune` gains over the recipe of `lsgctl new`, on a model of full depth.

    python -m benchmarks.tune.full_depth --work DIR [--minutes 6] [--set args.FLAG=VALUE] [-- more options for tune]

The model has Qwen3-30B-A3B's shape and dummy weights, and the GPU is held to --vram, as in serving/sized_server.py.
Dummy routers keep choosing the same experts, so every server replays a synthetic trace, each request from a place of
its own. Without a GPU it runs on the CPU.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.harness import routing
from benchmarks.harness.replay import Replay
from benchmarks.harness.replay_plugin import BY_PROMPT
from benchmarks.models.random_model import SHAPE
from benchmarks.serving.sized_server import Meter, make_recipe

STEPS, DISTINCT_LAYERS = 2048, 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the recipe, the logs and the report")
    parser.add_argument("--minutes", default="6")
    parser.add_argument("--vram", type=float, default=24, help="the GiB of VRAM that the servers find")
    parser.add_argument("--quantize", help="LSG_QUANTIZE. fp8 halves what is pinned, and so shortens each start")
    parser.add_argument("--context", type=int, help="default: what `lsgctl new` chooses")
    parser.add_argument("--layers", type=int, default=48)
    parser.add_argument("--hit-rate", type=float, default=0.7, help="of an LRU cache with a quarter of the experts")
    parser.add_argument("--set", action="append", default=[], help="a setting for `lsgctl new`")
    parser.add_argument("tune", nargs="*", help="more arguments for lsgctl tune, after --")
    options = parser.parse_args()
    work = options.work = options.work.resolve()
    os.environ["XDG_STATE_HOME"] = str(work / "state")

    ballast = Meter(options.vram)
    ballast.stop()  # Only its hold on the VRAM is wanted, and its thread would take a core.
    recipe = make_recipe(options, ballast, options.set)
    trace = routing.synthetic(
        STEPS, DISTINCT_LAYERS, 1, SHAPE.experts, SHAPE.top_k, SHAPE.experts // 4, options.hit_rate
    )
    Replay(work).follow("trace", BY_PROMPT, trace[:, np.arange(options.layers) % DISTINCT_LAYERS])
    tune = ["tune", str(recipe), "--minutes", options.minutes, "--out", str(work / "results"), *options.tune]
    sys.exit(subprocess.run([sys.executable, "-m", "lsgctl", *tune]).returncode)


if __name__ == "__main__":
    main()
