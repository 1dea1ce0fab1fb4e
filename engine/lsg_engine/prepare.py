"""`python -m lsg_engine.prepare`: checks the settings and compiles the CPU's libraries before a server starts."""

import sys

import torch
from lsg_cpu.library import library as layers_library

from lsg_engine import copier
from lsg_engine.build import BuildError
from lsg_engine.cpu.workers import compile_best
from lsg_engine.pool.library import library
from lsg_engine.settings import Settings


def main() -> None:
    try:
        settings = Settings.from_env()
        print(f"CPU kernels: {(isa := compile_best(settings.cpu_isa))}")
        if not torch.cuda.is_available():
            layers_library(isa)
        copier.library()
        if settings.pool_slots > 0:
            library()
    except (BuildError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
