"""Facts about hardware: the table of known GPUs, and what this host has."""

from lsgctl.host.gpus import Gpu, find_gpu, known_gpus
from lsgctl.host.machine import Host, detect

__all__ = ["Gpu", "Host", "detect", "find_gpu", "known_gpus"]
