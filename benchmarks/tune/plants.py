"""What is planted in recipe.yaml, for which both of upstream's findings are options."""

from __future__ import annotations

from pathlib import Path
from typing import Any

RECIPE = Path(__file__).with_name("recipe.yaml")
FILL_PATH, CUTEDSL = "LK_POOL_NO_STAGE=0", "--flashinfer-allreduce-fusion-backend cutedsl"
LIVE = ["LK_THREADS", "LK_THREAD_BINDING", "LK_POOL_WINDOW", "LSG_PCIE_SHARE"]
# In the form of the mock engine's MOCK_PACE: factors for the time of a token. Every other option does nothing.
HARMS: dict[str, Any] = {
    "LK_THREADS=7": 1.25,
    "LK_THREADS=10": 1.06,
    "--attention-backend triton": 1.05,
    "--disable-overlap-schedule": 1.08,
    "--enable-symm-mem": "crashes",
}
UPSTREAM = HARMS | {FILL_PATH: 21.1 / 27.0, CUTEDSL: {"alone": 1 - 0.0345, "beside": 1.08}}


def factor_of(plants: dict[str, Any], words: list[str], concurrency: int) -> float:
    """The true factor for the time of a token, with these settings in the form of the plants' keys."""
    factor = 1.0
    for effect in (plants[word] for word in words if word in plants):
        own = effect["alone" if concurrency == 1 else "beside"] if isinstance(effect, dict) else effect
        factor *= float("inf") if own == "crashes" else own
    return factor


def word_of(key: str, text: str) -> str:
    """A setting as a key of the plants."""
    section, _, name = key.partition(".")
    return f"{name}={text}" if section == "env" else f"--{name}" + f" {text}" * (text != "true")
