"""The bundled engine under `lsgctl serve` against llama.cpp and against its own limit, at Qwen3-30B-A3B's shape.

    python -m benchmarks.peers.llama_race --work /dev/shm/race --trace FILE --llama FOLDER [-- --set KEY=VALUE ...]

benchmarks/peers/README.md has the method. Each time and ratio is printed as it comes, and the ratios again at the end,
also after SIGTERM.
"""

from __future__ import annotations

import argparse
import signal
import sys
from pathlib import Path

from benchmarks.harness.progress import say
from benchmarks.peers.llama_race.board import Board
from benchmarks.peers.llama_race.course import LAYERS, Courses
from benchmarks.peers.llama_race.fleet import Fleet
from benchmarks.peers.llama_race.race import ONLY_IF_NAMED, PARTS, Race


def parse_options() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=path, required=True, help="a folder for 25 GB")
    parser.add_argument(
        "--trace", type=path, help="real routing with its scores, from benchmarks.harness.record_routing"
    )
    parser.add_argument("--llama", type=path, help="the folder of llama-bench and llama-batched-bench")
    parser.add_argument("--llama-avx2", type=path, help="the folder of a libggml-cpu that is built for AVX2 alone")
    parser.add_argument("--parts", nargs="+", choices=PARTS, help=f"by default all but {', '.join(ONLY_IF_NAMED)}")
    parser.add_argument("--cpu-shares", nargs="*", type=float, default=[0.5, 0, 0.25], help="for llama.cpp's cache")
    parser.add_argument("--real-slots", type=int, default=16, help="a layer's slots on real routing")
    parser.add_argument("--context", type=int, default=16000, help="the tokens before the part `long`")
    parser.add_argument("--layers", type=int, default=LAYERS)
    waiting = {
        "metavar": ("FIRST", "NEXT"),
        "help": "the seconds to wait for the first server, and for each further one",
    }
    parser.add_argument("--patience", nargs=2, type=float, default=[600, 60], **waiting)
    parser.add_argument("serve", nargs="*", help="more arguments for lsgctl serve")
    options = parser.parse_args()
    on_real = [part for part, servers in PARTS.items() if "real-ahead" in servers]
    if not options.trace and {*on_real} & {*(options.parts or ())}:
        parser.error(f"these parts need --trace: {', '.join(on_real)}")
    options.parts = options.parts or [
        part for part in PARTS if part not in ONLY_IF_NAMED and (options.trace or part not in on_real)
    ]
    return options


def main() -> None:
    options = parse_options()
    options.work.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("ended by SIGTERM"))
    courses, board = Courses(options.layers, options.trace, options.real_slots, options.context), Board()
    fleet = Fleet(options.work, courses, options.serve)
    try:
        race = Race(options, courses, board, fleet)
        race.start()
        race.run()
    finally:
        board.summarise()
        fleet.stop(fleet.servers)
        for file in options.work.glob("model-*.gguf"):
            file.unlink()
    say("done")


if __name__ == "__main__":
    main()
