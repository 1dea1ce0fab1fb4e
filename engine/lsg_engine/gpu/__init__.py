"""Experts on a CUDA device: those in the pool's slots, and those that cross the link within a step."""
