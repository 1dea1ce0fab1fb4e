"""Carries out `lsgctl tune`, from the recipe to the report and the evidence. Importing it needs the `ab` extra."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lsgctl.ab import pinning, results_folder
from lsgctl.ab.evidence import Outcome, slug, write_outcomes
from lsgctl.ab.experiment import Conduct, findings_of, judge_for, measuring
from lsgctl.ab.findings import Findings
from lsgctl.ab.meter import ANY_PLAN, launch_key
from lsgctl.ab.metrics import Metric, Verdict, pairs_needed
from lsgctl.ab.plan import Plan, baseline_side, candidate_side
from lsgctl.ab.schedule import Rounds
from lsgctl.ab.workload import DEFAULT_WAVES, Kind, Traffic
from lsgctl.amounts import counted
from lsgctl.errors import UsageError
from lsgctl.host import detect
from lsgctl.recipe import Overrides
from lsgctl.recipe.secrets import shown_value
from lsgctl.serve.display import Display
from lsgctl.tune import summary
from lsgctl.tune.search import Result, Search
from lsgctl.tune.space import Scope, Space, is_lossy
from lsgctl.tune.trials import CANDIDATE, Trials


class Goal(NamedTuple):
    """What to improve, by how much at least, and for how long to search. `min_change` is a share, such as 0.01."""

    metric: Metric
    min_change: float
    minutes: float


class Tuned(NamedTuple):
    """What a search found. `outcome` is the confirmation's evidence, which is in `folder`."""

    findings: Findings
    rows: list[summary.Row]
    conclusion: str
    folder: Path | None = None
    plan: Plan | None = None
    outcome: Outcome | None = None

    @property
    def is_better(self) -> bool:
        """Whether a winner was confirmed."""
        return self.outcome is not None and self.outcome.verdict is Verdict.BETTER

    @property
    def winner(self) -> dict[str, str | None]:
        """The confirmed settings, with secrets masked. One that is dropped has None."""
        side = self.outcome.side if self.outcome and self.is_better else None
        if not side:
            return {}
        return dict.fromkeys(side.dropped) | {each.key: shown_value(each, side.recipe) for each in side.settings}


class Tuning:
    """The search for the recipe called `name`. With `may_choose_text`, the user has not said what prompts to send."""

    def __init__(
        self, name: str, overrides: Overrides, traffic: Traffic, may_choose_text: bool, goal: Goal, scope: Scope
    ) -> None:
        self._overrides, self._goal, self._host = overrides, goal, detect()
        self._may_shorten = traffic.requests is None and pairs_needed(goal.metric, 1) <= DEFAULT_WAVES
        self._traffic = _enough_for_a_verdict(traffic, goal.metric)
        self._space = Space(name, overrides, self._host, self._traffic, goal.metric, scope)
        could_draft = self._space.circumstances.own_head or self._space.baseline.text("args.speculative-algorithm")
        if may_choose_text and could_draft and traffic.has_tokenizer:
            self._traffic = replace(self._traffic, kind=Kind.code)
            self._space = Space(name, overrides, self._host, self._traffic, goal.metric, scope)
        self._judge = judge_for(self._traffic, 1, goal.metric, goal.min_change, Rounds())
        self._plan = Plan(baseline_side(self._space.baseline), (), self._traffic, self._host)

    def preview(self) -> Tuned:
        """What would be tried, in order. Nothing is started."""
        rows, count = summary.rows_of(self._space, None, self._judge), len(self._space.options)
        nothing = "The recipe stays as it is, since there is nothing to try. --try adds settings of your own."
        findings = replace(
            findings_of(self._plan, [], self._judge), tables=[summary.screening_table(rows, self._judge)]
        )
        return Tuned(findings, rows, f"{counted(count, 'option')} to try." if count else nothing)

    def run(self, conduct: Conduct, will_pin: bool, display: Display) -> Tuned:
        """Searches, and writes the confirmation's evidence. A pin is only tried out, beforehand.

        The budget counts from when `display` was made.
        """
        space, baseline = self._space, self._space.baseline
        if not space.options:
            return self.preview()
        if will_pin:
            pinning.require_writable(baseline)
            first = space.recipe(frozenset(space.options[:1]))
            pinning.require_editable(baseline, [candidate_side(CANDIDATE, baseline, first)], may_drop=True)
        if (cores := baseline.hardware.cores) and cores != self._host.cores:
            display.warn(f"the recipe is for {cores} cores, and this host has {self._host.cores}; see --hardware auto")
        folder = conduct.out or Path(
            "lsgctl-results", f"{slug(baseline.label)}-tune-{launch_key(baseline, conduct.python, self._host)[:8]}"
        )
        results_folder.require_own_reports(folder)
        with measuring(folder, conduct, ANY_PLAN) as meter:
            meter.charge(display.seconds)
            if earlier := len(meter.journal.arms):
                display.say(f"Keeping {counted(earlier, 'measurement')} of an earlier run. --fresh starts again.")
            trials = Trials(space, meter, self._traffic, self._may_shorten, 60 * self._goal.minutes, display)
            result = Search(space, trials, self._judge).run()
        return self._tuned(result, trials, folder)

    def _tuned(self, result: Result, trials: Trials, folder: Path) -> Tuned:
        space, outcomes = self._space, list[Outcome]()
        sides = (candidate_side(CANDIDATE, space.baseline, space.recipe(result.winner)),) if result.arms else ()
        plan = replace(self._plan, candidates=sides, workload=trials.traffic)
        findings = findings_of(plan, result.arms, self._judge)
        # A gain at any concurrency counts, unless there is a loss at another.
        comparisons = sorted(findings.comparisons, key=lambda each: each.verdict is not Verdict.BETTER)
        if result.arms:
            caveats = _caveats(result, len(space.options))
            outcomes = write_outcomes(plan, folder, comparisons, self._overrides, None, caveats, "tune")
        outcome = next(iter(outcomes), None)
        rows = summary.rows_of(space, result, self._judge)
        said = summary.conclusion(
            space, trials, result, comparisons, outcome.verdict if outcome else Verdict.INCONCLUSIVE
        )
        tables = [summary.screening_table(rows, self._judge), *(findings.tables if result.arms else ())]
        findings = replace(findings, facts=findings.facts | {"result": said}, tables=tables)
        return Tuned(findings, rows, said, folder, plan, outcome)


def _enough_for_a_verdict(traffic: Traffic, metric: Metric) -> Traffic:
    """The traffic with enough requests for the metric. Raises if the user's own choice has too few."""
    needed = {level: pairs_needed(metric, level) for level in traffic.concurrencies}
    short = [level for level in needed if traffic.count(level) < needed[level]]
    if short and (traffic.requests or traffic.file):
        message = f"a verdict on {metric.name} at concurrency {short[0]} needs {needed[short[0]]} requests"
        raise UsageError(f"{message}, and the workload has {traffic.count(short[0])}", hint="send more requests")
    return replace(traffic, requests=max(needed.values())) if short else traffic


def _caveats(result: Result, options: int) -> Sequence[str]:
    caveats = [f"It was chosen from {counted(options, 'option')}, by measurements that these figures leave out."]
    if len(result.winner) > 1:
        caveats.append("The settings were confirmed together, and not one by one.")
    if is_lossy(result.winner):
        caveats.append("It changes the model's answers, whose quality was not measured.")
    return caveats
