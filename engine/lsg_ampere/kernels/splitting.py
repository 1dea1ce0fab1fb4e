"""A small batch has too few tiles for all multiprocessors, so a kernel splits its sums as well."""

from functools import cache

import torch

_PROGRAMS_A_MULTIPROCESSOR = 2
_MOST_SPLITS = 16


def splits_to_fill(device: torch.device, programs: int, steps: int) -> int:
    """Into how many parts each of the `programs` should cut its `steps`."""
    return max(1, min(-(-_PROGRAMS_A_MULTIPROCESSOR * _multiprocessors(device) // programs), steps, _MOST_SPLITS))


@cache
def _multiprocessors(device: torch.device) -> int:
    """On a CPU, Triton's interpreter runs the kernels as a small card would."""
    return torch.cuda.get_device_properties(device).multi_processor_count if device.type == "cuda" else 8
