"""Experts on a CUDA device: decode through the pool's slots, and prefill with streamed weights."""
