"""Triton kernels that use no FP8 instruction and fit 99 KiB of shared memory. They know nothing of SGLang."""
