"""Paired-bootstrap estimates. Row i of every array is the same request, and rows are in the order sent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Floats = NDArray[np.floating]
Rows = NDArray[np.integer]

CONFIDENCE = 0.95
_VALUES_A_BATCH = 1_000_000  # bounds memory whatever the number of requests


@dataclass(frozen=True)
class Estimate:
    """A figure and its bootstrap distribution."""

    value: float
    draws: Floats

    def interval(self, confidence: float = CONFIDENCE) -> tuple[float, float]:
        tail = (1 - confidence) / 2
        low, high = np.quantile(self.draws, [tail, 1 - tail])
        return float(low), float(high)


@dataclass(frozen=True)
class Bootstrap:
    """Resamples whole requests, so that each keeps its values from every arm.

    Requests that ran together share their luck, so `wave` neighbours are drawn as one.
    """

    wave: int = 1
    median_draws: int = 10_000
    percentile_draws: int = 2_000

    def median(self, values: Floats) -> Estimate:
        """The median of all of `values`, which is [requests, columns]."""
        compact = values.astype(np.float32)

        def statistic(rows: Rows) -> Floats:
            return _quantiles(compact, rows, [0.5])[0]  # type: ignore[no-any-return]

        return Estimate(float(np.median(values)), self._draw(len(values), statistic, self.median_draws))

    def percentiles(self, values: Floats, shares: Sequence[float], over: Floats | None = None) -> list[Estimate]:
        """Quantiles of `values`, or their ratios to those of `over`. The columns of each are pooled."""

        def statistic(rows: Rows) -> Floats:
            quantiles = _quantiles(values, rows, shares)
            return quantiles if over is None else quantiles / _quantiles(over, rows, shares)

        observed = statistic(np.arange(len(values))[None])[:, 0]
        draws = self._draw(len(values), statistic, self.percentile_draws)
        return [Estimate(float(value), drawn) for value, drawn in zip(observed, draws, strict=True)]

    def throughput(
        self, whole: Floats, tokens: Floats, latency: Floats, combine: Callable[[Floats], Floats]
    ) -> Estimate:
        """`combine` of the arms' whole-window throughputs `whole`; `tokens` and `latency` are [requests, arms].

        A window cannot be resampled, but by Little's law it is the summed latency over the mean concurrency.
        """
        mean_concurrency = whole * latency.sum(axis=0) / tokens.sum(axis=0)

        def statistic(rows: Rows) -> Floats:
            return combine(mean_concurrency * _sums(tokens, rows) / _sums(latency, rows))

        value, draws = float(combine(whole)), self._draw(len(tokens), statistic, self.percentile_draws)
        # A stall pulls a sum and its draws the same way. Mirrored, they still reach back to the truth.
        return Estimate(value, np.concatenate([draws, value**2 / draws]))

    def _draw(self, requests: int, statistic: Callable[[Rows], Floats], draws: int) -> Floats:
        waves = -(-requests // self.wave)
        if waves < 2:
            return statistic(np.arange(requests)[None])

        def of_waves(drawn: Rows, axis: int) -> Floats:
            rows = np.atleast_2d(drawn).astype(np.intp, copy=False)
            if self.wave > 1:
                rows = (rows[..., None] * self.wave + np.arange(self.wave)).reshape(len(rows), -1) % requests
            figures = statistic(rows)
            return figures if drawn.ndim > 1 else figures[..., 0]

        result = stats.bootstrap(
            (np.arange(waves),),
            of_waves,
            n_resamples=draws,
            batch=max(1, _VALUES_A_BATCH // requests),
            vectorized=True,
            method="percentile",
            rng=np.random.default_rng(0),  # the same samples always give the same report
        )
        return np.asarray(result.bootstrap_distribution)


def _quantiles(values: Floats, rows: Rows, shares: Sequence[float]) -> Floats:
    """[shares, draws], as numpy.quantile gives; its selection is several times slower than a vectorised sort."""
    drawn = values.take(rows, axis=0).reshape(len(rows), -1)
    drawn.sort(axis=1)
    position = np.asarray(shares) * (drawn.shape[1] - 1)
    below, above = drawn[:, np.floor(position).astype(int)], drawn[:, np.ceil(position).astype(int)]
    return np.asarray(below + (above - below) * (position % 1)).T


def _sums(values: Floats, rows: Rows) -> Floats:
    """[draws, columns]."""
    return np.stack([column.take(rows).sum(axis=1) for column in values.T], axis=-1)
