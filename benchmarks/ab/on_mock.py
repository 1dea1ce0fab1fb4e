"""Confirms the simulation with real runs of `lsgctl ab` on the tests' stand-in server.

python -m benchmarks.ab.on_mock [--runs 10]
"""

from __future__ import annotations

import argparse
from statistics import fmean

from benchmarks.harness.mock import run_on_mock
from benchmarks.tune import plants

COMMAND = ["ab", str(plants.RECIPE), "--try", f"env.{plants.FILL_PATH}", "--requests", "8", "--output-tokens", "33"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs lsgctl ab on a stand-in server.")
    parser.add_argument("--runs", type=int, default=10, help="for each row")
    runs = parser.parse_args().runs
    print("| change | starts differ by | better | worse | starts, at most | on average |")
    for change, starts in (-0.0345, 0), (0, 0), (0, 0.01), (0, 0.03), (0, 0.05):
        pace = {"ms": 3, "starts": starts, "plants": {plants.FILL_PATH: 1 + change}}
        found = [run_on_mock(COMMAND, pace)["comparisons"][0] for _ in range(runs)]
        better, worse = (sum(each["verdict"] == verdict for each in found) for verdict in ("better", "worse"))
        counts = [sum(each["starts"].values()) for each in found]
        print(f"| {change:.2%} | {starts:.0%} | {better} | {worse} | {max(counts)} | {fmean(counts):.1f} |", flush=True)


if __name__ == "__main__":
    main()
