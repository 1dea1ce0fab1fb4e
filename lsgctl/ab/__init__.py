"""Measures a setting: a fresh server for each arm, paired requests, and a verdict that a pin can cite.

plan -> runner (workload, generator, journal) -> analysis (stats) -> report, evidence, pin.
Only `stats` and what builds on it need the `ab` extra.
"""
