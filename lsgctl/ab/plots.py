"""Works out the shapes of the HTML report's plots. report.html.j2 draws them as SVG, and escapes every label."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median, quantiles

from lsgctl.ab.analysis import CandidateResult
from lsgctl.ab.changes import MILLISECONDS
from lsgctl.ab.records import BASELINE, WARM_UP, Arm, Measurement

WIDTH, _LEFT, _RIGHT, _TOP, _ROW = 760, 150, 740, 12, 34
_MOST_DOTS = 400


@dataclass
class Plot:
    """One plot, as shapes in SVG coordinates. Each shape ends with its CSS class."""

    title: str
    caption: str
    height: float
    boxes: list[tuple[float, float, float, float, str]] = field(default_factory=list)  # x, y, width, height, class
    lines: list[tuple[float, float, float, float, str]] = field(default_factory=list)
    dots: list[tuple[float, float, float, str]] = field(default_factory=list)  # x, y, radius, class
    labels: list[tuple[float, float, str, str]] = field(default_factory=list)  # x, y, text, anchor


class _Scale:
    """Maps the range of some values, with a margin, to the coordinates from `start` to `end`."""

    def __init__(self, values: Iterable[float], start: float, end: float) -> None:
        low, high = min(values := list(values)), max(values)
        margin = (high - low) * 0.05 or abs(high) * 0.01 or 1
        self.low, self.high, self._start, self._end = low - margin, high + margin, start, end

    def __call__(self, value: float) -> float:
        return round(self._start + (value - self.low) / (self.high - self.low) * (self._end - self._start), 1)

    def ticks(self) -> list[float]:
        """At most about eight round values in the range."""
        power = 10 ** math.floor(math.log10((self.high - self.low) / 6))
        step = next(each * power for each in (1, 2, 5, 10) if (self.high - self.low) / (each * power) <= 8)
        return [round(step * n, 9) for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def intervals(comparison: CandidateResult) -> Plot:
    """A plot of each metric's change with its interval, over a band for the noise."""
    rows = [(each, [100 * bound for bound in each.interval()], 100 * abs(each.noise)) for each in comparison.changes]
    x = _Scale([0, *(value for _, bounds, noise in rows for value in (*bounds, noise, -noise))], _LEFT, _RIGHT)
    plot = _with_rows(
        "Change against A",
        "Dot and line: the change and its 95% interval. Band: the A/A noise.",
        len(rows),
        x,
        "{:+g}%",
    )
    plot.lines.append((x(0), _TOP, x(0), _TOP + _ROW * len(rows), "axis"))
    for number, (change, (low, high), noise) in enumerate(rows):
        y = _row(plot, number, change.metric.name)
        plot.boxes.append((x(-noise), y - 11, max(1, x(noise) - x(-noise)), 22, "noise"))
        plot.lines.append((x(low), y, x(high), y, "candidate"))
        plot.dots.append((x(100 * change.estimate.value), y, 4, "candidate"))
    return plot


def of_arms(arms: Sequence[Arm]) -> list[Plot]:
    """For each concurrency, a plot of each arm's decode times and a plot of their drift over the run."""
    counted = [arm for arm in arms if arm.failure is None and arm.side != WARM_UP]
    plots = []
    for level in (each.concurrency for each in counted[0].measurements) if counted else ():
        series = [(arm.side, points) for arm in counted if len(points := _points(arm.at(level))) > 1]
        plots += [_distributions(series, level), _drift(series, level)] if series else []
    return plots


def _points(measurement: Measurement) -> list[tuple[float, float]]:
    """When each request began, with its decode time in milliseconds."""
    return [
        (measurement.started + each.start, time * MILLISECONDS)
        for each in measurement.samples
        if (time := each.decode_time)
    ]


def _distributions(series: list[tuple[str, list[tuple[float, float]]]], level: int) -> Plot:
    x = _Scale((value for _, points in series for _, value in points), _LEFT, _RIGHT)
    plot = _with_rows(
        f"Decode time per token in each arm, at concurrency {level}",
        "A dot is a request. Box: the quartiles and the median.",
        len(series),
        x,
        "{:g} ms",
    )
    for number, (side, points) in enumerate(series):
        y, (low, middle, high) = (
            _row(plot, number, f"{number + 1}. {side}"),
            quantiles([value for _, value in points], n=4, method="inclusive"),
        )
        plot.boxes.append((x(low), y - 12, max(1, x(high) - x(low)), 24, "noise"))
        plot.lines.append((x(middle), y - 12, x(middle), y + 12, "axis"))
        # `at * 7 % 19` scatters the dots over the row's height, the same way every time.
        plot.dots += (
            (x(value), y + at * 7 % 19 - 9, 2, _colour(side)) for at, (_, value) in enumerate(_thinned(points))
        )
    return plot


def _drift(series: list[tuple[str, list[tuple[float, float]]]], level: int) -> Plot:
    start, bottom = min(time for _, points in series for time, _ in points), 220
    x = _Scale(((time - start) / 60 for _, points in series for time, _ in points), _LEFT, _RIGHT)
    y = _Scale((value for _, points in series for _, value in points), bottom, _TOP + 14)
    plot = Plot(
        f"Drift over the run, at concurrency {level}",
        "Decode time per token, by when the request began. Line: the arm's median.",
        bottom + 30,
    )
    plot.labels += ((x(tick), bottom + 18, f"{tick:g} min", "middle") for tick in x.ticks())
    for tick in y.ticks():
        plot.lines.append((_LEFT, y(tick), _RIGHT, y(tick), "grid"))
        plot.labels.append((_LEFT - 10, y(tick) + 4, f"{tick:g} ms", "end"))
    for side, points in series:
        shown = _thinned(points)
        places = [x((time - start) / 60) for time, _ in shown]
        middle = y(median(value for _, value in points))
        plot.dots += ((place, y(value), 2, _colour(side)) for place, (_, value) in zip(places, shown, strict=True))
        plot.lines.append((min(places), middle, max(places), middle, _colour(side)))
        plot.labels.append((median(places), _TOP + 4, side, "middle"))
    return plot


def _with_rows(title: str, caption: str, count: int, x: _Scale, form: str) -> Plot:
    bottom = _TOP + _ROW * count
    plot = Plot(title, caption, bottom + 30)
    for tick in x.ticks():
        plot.lines.append((x(tick), _TOP, x(tick), bottom, "grid"))
        plot.labels.append((x(tick), bottom + 18, form.format(tick), "middle"))
    return plot


def _row(plot: Plot, number: int, label: str) -> float:
    y = _TOP + _ROW * (number + 0.5)
    plot.labels.append((_LEFT - 10, y + 4, label, "end"))
    return y


def _thinned(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Evenly spaced points, few enough to keep the page small."""
    return points[:: -(-len(points) // _MOST_DOTS)]


def _colour(side: str) -> str:
    return "baseline" if side == BASELINE else "candidate"
