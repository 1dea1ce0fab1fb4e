"""Puts a search's result into a table and a sentence."""

import math
from typing import NamedTuple

from lsgctl.ab.analysis import CandidateResult, Judge
from lsgctl.ab.findings import Table, percent
from lsgctl.ab.metrics import Verdict
from lsgctl.amounts import counted, duration
from lsgctl.tune.knobs import Option
from lsgctl.tune.search import Result
from lsgctl.tune.space import Space, is_lossy
from lsgctl.tune.trials import Trials


class Row(NamedTuple):
    """What became of one option. `change` is the screening's estimate for the metric, in percent."""

    knob: str
    setting: str
    outcome: str  # chosen, not chosen, dropped, ruled out, or not tried
    reason: str = ""
    change: float | None = None
    starts: int = 0
    without_restart: int = 0


def rows_of(space: Space, result: Result | None, judge: Judge) -> list[Row]:
    """A row for each option. Without a result, they show what would be tried."""

    def row(option: Option) -> Row:
        alone = frozenset([option])
        base = Row(option.knob, space.title(alone), "to try")
        if option in space.ruled_out:
            return base._replace(outcome="ruled out", reason=space.ruled_out[option])
        if result is None:
            return base
        if alone in result.failures:
            return base._replace(outcome="dropped", reason=result.failures[alone].splitlines()[0])
        if option not in result.effects.options:
            return base._replace(outcome="not tried", reason="the time ran out")
        cost, _ = result.effects.of([option])
        live = [each.is_live for each in result.observations if option in each.combination]
        return base._replace(
            outcome="chosen" if option in result.winner else "not chosen",
            change=round(100 * math.expm1(-cost if judge.metric.higher_is_better else cost), 2),
            starts=live.count(False),
            without_restart=live.count(True),
        )

    rows = [row(option) for option in (*space.options, *space.ruled_out)]
    together = {each: why for each, why in result.failures.items() if len(each) > 1} if result else {}
    return rows + [Row("several", space.title(each), "dropped", why.splitlines()[0]) for each, why in together.items()]


def screening_table(rows: list[Row], judge: Judge) -> Table:
    """The rows as a table."""
    lines: list[tuple[str, ...]] = []
    for row in rows:
        outcome = f"{row.outcome}: {row.reason}" if row.reason else row.outcome
        times = [counted(row.starts, "start")] * bool(row.starts) + [f"{row.without_restart} live"] * bool(
            row.without_restart
        )
        change = "-" if row.change is None else percent(row.change / 100)
        lines.append((row.knob, row.setting, change, ", ".join(times) or "-", outcome))
    remarks = (f"Changes are in {judge.metric.name}. They are rough, and only the confirmation counts.",)
    has_figures = any(row.change is not None for row in rows)
    headings = ("knob", "setting", "change", "measured", "outcome")
    return Table("Screening", headings, lines, remarks=remarks if has_figures else ())


def conclusion(
    space: Space, trials: Trials, result: Result, comparisons: list[CandidateResult], verdict: Verdict
) -> str:
    """The answer in a sentence or three. `comparisons` are the confirmation's, with the deciding one first."""
    tried = sum(each in result.effects.options or frozenset([each]) in result.failures for each in space.options)
    effort = f"{tried} of {counted(len(space.options), 'option')} tried, in {duration(trials.spent)}"
    effort += f" and {counted(trials.starts, 'start')}."
    more = "The same command with more --minutes goes on from here."
    if not result.winner:
        nothing = f"The recipe stays as it is, since nothing better was found: {effort}"
        return f"{nothing} {more}" if tried < len(space.options) else nothing
    winner = space.title(result.winner)
    if not (comparisons and (change := comparisons[0].deciding)):
        needed = math.ceil((trials.spent + 3.3 * trials.start_cost) / 60)
        unconfirmed = f"The recipe stays as it is. {winner} leads, but no time was left to confirm it"
        return f"{unconfirmed}: {effort} With --minutes {needed} or more, the same command goes on to do so."
    bounds = ", ".join(map(percent, change.interval()))
    figure = f"{change.metric.name} {percent(change.estimate.value)} [{bounds}]"
    if verdict is Verdict.BETTER:
        at = "".join(f" at concurrency {each.concurrency}" for each in comparisons[:1] if len(comparisons) > 1)
        trades = dict.fromkeys(trade for each in comparisons if each.verdict is verdict for trade in each.trades)
        costs = [*trades, *["it changes the answers"] * is_lossy(result.winner)]
        return f"Better: {winner}, with {figure}{at}{', but ' * bool(costs)}{', and '.join(costs)}. {effort}"
    if losses := [str(each.concurrency) for each in comparisons if each.verdict is Verdict.WORSE]:
        why = f"it is worse at concurrency {' and '.join(losses)}"
    else:
        why = comparisons[0].reason
    is_cut = tried < len(space.options) or trials.left < 2 * trials.start_cost
    unconfirmed = f"The recipe stays as it is. {winner} led, but was not confirmed: {figure}, and {why}. {effort}"
    return f"{unconfirmed} {more}" if is_cut else unconfirmed
