"""The stages of a dry start, in the order in which a server goes through them."""

from typing import Literal

# How far the engine is taken: its checks of the arguments, its model and draft, or a prompt and a decode step.
Depth = Literal["arguments", "model", "steps"]

STAGES = {
    "server": "the HTTP server's start",
    "ranks": "the start of the ranks",
    "model": "the making of the model",
    "draft": "the making of the draft model",
    "caches": "the making of the caches",
    "attention": "the start of the attention back ends",
    "graphs": "the capture of CUDA graphs",
    "scheduler": "the scheduler's start",
    "prompt": "the first prompt",
    "decode": "the first decode step",
}
