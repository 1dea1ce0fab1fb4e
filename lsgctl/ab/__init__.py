"""Measures whether a setting helps, for `lsgctl ab`, `bench` and `tune`.

A side is a recipe under test: the baseline A, or a candidate B, C and so on. An arm is one fresh server of one side,
which gets the whole workload. Every arm gets the same requests, so each request can be paired with itself in the other
arms.

`meter` measures one recipe: `arm_server` starts it, `client` sends the `workload`, and `journal` keeps the samples.
`plan` says what is compared, and `experiment` does the work, with `runner` taking the arms in the order of `schedule`.
`analysis` judges each candidate, using `changes`, `stats`, `starts` and `verdict`. `findings` holds the result, which
`report`, `evidence` and `pinning` write out. Only `client`, `stats`, `starts` and the modules that import them need the
`ab` extra.
"""

from lsgctl.ab.meter import Meter
from lsgctl.ab.records import Arm, Measurement, Sample
from lsgctl.ab.workload import Traffic

__all__ = ["Arm", "Measurement", "Meter", "Sample", "Traffic"]
