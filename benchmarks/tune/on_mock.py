"""Confirms the simulation with real runs of `lsgctl tune` on the tests' stand-in server.

python -m benchmarks.tune.on_mock [--runs 3] [--starts 1] [--minutes 2]
"""

from __future__ import annotations

import argparse

from benchmarks.harness.mock import run_on_mock
from benchmarks.tune import plants
from benchmarks.tune.simulation import share_of_best


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs lsgctl tune on a stand-in server.")
    parser.add_argument("--runs", type=int, default=3, help="with upstream's two gains, and with none")
    parser.add_argument("--starts", type=float, default=1, help="how they differ, in percent")
    parser.add_argument("--minutes", default="2")
    options = parser.parse_args()
    command = ["tune", str(plants.RECIPE), "--minutes", options.minutes, "--requests", "8", "--output-tokens", "17"]
    for planted in [plants.UPSTREAM] * options.runs + [{}] * options.runs:
        found = run_on_mock(command, {"ms": 3, "starts": options.starts / 100, "plants": planted, "live": plants.LIVE})
        pinned = [plants.word_of(key, text) for key, text in found["winner"].items()]
        outcome = f"{share_of_best(planted, pinned):.0%} of the best gain" if planted else "nothing planted"
        print(f"{outcome}. {found['result']}", flush=True)


if __name__ == "__main__":
    main()
