"""Experts on the CPU: native kernels on a team of pinned workers."""

from lsg_engine.cpu.experts import CpuExperts
from lsg_engine.cpu.workers import Workers

__all__ = ["CpuExperts", "Workers"]
