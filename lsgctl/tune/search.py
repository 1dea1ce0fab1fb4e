"""Spends the budget: first on screening, and then on the confirmation of the winner.

Screening adds one option at a time to the best combination so far, and then measures again where the choice is still in
doubt. It only has to guess well. The confirmation alone decides, on starts that had no part in the choice.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from lsgctl.ab.analysis import Judge
from lsgctl.ab.records import BASELINE, WARM_UP, Arm
from lsgctl.ab.starts import usual_margin
from lsgctl.tune.effects import Effects, Observation, cost_of
from lsgctl.tune.knobs import Option
from lsgctl.tune.space import NO_CHANGE, Combination, Space, is_lossy
from lsgctl.tune.trials import CANDIDATE, Trials

# How many standard errors an option must gain to be built on, and to be part of the winner.
_TO_LEAD, _TO_WIN = 1, 1.5
# The most of the budget that goes to screening without a restart, and that is kept for more rounds of confirmation.
_FOR_LIVE, _FOR_CONFIRMING = 0.25, 0.4
# The most measurements for each option, without and with a restart. More would hardly settle what is in doubt then.
_LIVE_REPEATS, _FRESH_REPEATS = 4, 12
_ROUND = 3  # The starts of a first round: A, B, A. A screening start of the recipe serves as its warm-up.
_SPARE_ROUNDS = 1  # The screening flatters the winner, so its confirmation may need more than its gain suggests.


class Result(NamedTuple):
    """`arms` are those of the winner's confirmation. They are empty if there is no winner, or no time for them."""

    winner: Combination
    arms: list[Arm]
    effects: Effects
    observations: list[Observation]
    failures: dict[Combination, str]


class Search:
    """One search of a space. `judge` has the metric and the least gain, and judges the confirmation."""

    def __init__(self, space: Space, trials: Trials, judge: Judge) -> None:
        self._space, self._trials, self._judge = space, trials, judge
        self._observations: list[Observation] = []
        self._failures: dict[Combination, str] = {}
        self._restarted = False

    def run(self) -> Result:
        """Screens, and confirms the winner. If the winner fails, the next best combination takes its place."""
        self._trials.start()
        self._warm_up = self._trials.first
        self._observe(Observation(NO_CHANGE, 0))
        self._screen_live([each for each in self._space.options if self._trials.can_change_live(frozenset([each]))])
        self._screen_fresh([each for each in self._space.options if each not in self._effects.options])
        arms: list[Arm] = []
        while winner := self._winner():
            arms = self._confirm(winner)
            if not (failure := next((arm.failure for arm in arms if arm.failure), None)):
                break
            self._drop(winner, failure)
            arms = []
        return Result(winner, arms, self._effects, self._observations, self._failures)

    def _screen_live(self, options: Sequence[Option]) -> None:
        """An option that the server refuses, or fails with, is left to a fresh start."""
        trials = self._trials
        if not options or (reference := trials.live(NO_CHANGE)).failure:
            return
        self._observe(Observation(NO_CHANGE, 0, is_live=True))
        # As many starts are kept back as leave time for each option, though not even two may fit.
        spare = (trials.left - starts * trials.start_cost for starts in (_ROUND, _ROUND - 1, 0))
        once = len(options) * reference.seconds
        allowed = next((each for each in spare if each >= once / 2), trials.left)
        until = trials.spent + min(allowed, max(once, _FOR_LIVE * trials.budget))

        def measure(combination: Combination, _: Combination) -> bool:
            arm = trials.live(combination)
            if not arm.failure and (cost := cost_of(arm, reference, self._judge.metric)) is not None:
                self._observe(Observation(combination, cost, is_live=True))
            return not arm.failure

        self._screen(options, measure, lambda: trials.spent + reference.seconds <= until, is_live=True)

    def _screen_fresh(self, options: Sequence[Option]) -> None:
        trials = self._trials

        def measure(combination: Combination, suspects: Combination) -> bool:
            self._restarted = True
            arm = trials.fresh(combination, "screening", self._kept_back())
            cost = None if arm.failure else cost_of(arm, trials.first, self._judge.metric)
            if cost is None:
                self._drop(suspects, arm.failure or f"no request gave a figure for {self._judge.metric.name}")
                return bool(suspects)
            self._observe(Observation(combination, cost))
            self._warm_up = self._warm_up if combination else arm
            return True

        self._screen(options, measure, lambda: trials.left - self._kept_back() >= trials.start_cost, is_live=False)

    def _screen(
        self,
        options: Sequence[Option],
        measure: Callable[[Combination, Combination], bool],
        may_go_on: Callable[[], bool],
        is_live: bool,
    ) -> None:
        """`measure` gets a combination and the part of it to blame for a failure, and says whether to do repeats."""
        for option in options:
            if not may_go_on():
                return
            alone = frozenset([option])
            # Beside an option that changes the answers anyway, this one's answers could not be checked.
            others = [each for each in self._leaders(_TO_LEAD) if each.knob != option.knob and not is_lossy([each])]
            measure(alone.union(others) if self._is_allowed(alone.union(others)) else alone, alone)
        sound = [each for each in options if self._is_allowed(frozenset([each]))]
        for _ in range(len(options) * ((_LIVE_REPEATS if is_live else _FRESH_REPEATS) - 1)):
            if not may_go_on():
                return
            leaders, least = self._leaders(_TO_WIN), self._judge.rule.min_change
            combination = self._effects.most_telling(leaders, sound, least, is_live, self._is_allowed)
            if combination is None or not measure(combination, combination):
                return

    def _leaders(self, errors: float) -> list[Option]:
        """The best options that go together."""
        sound = [each for each in self._effects.options if self._is_allowed(frozenset([each]))]
        leaders: list[Option] = []
        for option in self._effects.best(sound, self._judge.rule.min_change, errors):
            if self._is_allowed(frozenset([*leaders, option])):
                leaders.append(option)
        return leaders

    def _winner(self) -> Combination:
        """If no option is clearly good, the best guess gets its chance: the confirmation guards against luck."""
        return frozenset(self._leaders(_TO_WIN) or self._leaders(0)[:1])

    def _is_allowed(self, combination: Combination) -> bool:
        return not any(failed <= combination for failed in self._failures) and not self._space.objection(combination)

    def _kept_back(self) -> float:
        """The seconds that the present winner's confirmation is likely to need, or 0 if it is too late for one."""
        trials, winner = self._trials, self._winner()
        if not winner or trials.left < self._least_starts * trials.usual_start:
            return 0
        gain, rounds, error = -self._effects.of(winner)[0], self._judge.rounds, 1 - self._judge.rule.confidence
        needed = next(
            (
                count
                for count in range(1, rounds.most)
                if usual_margin(self._effects.noise, count, error * rounds.share_of_error(count)) < gain
            ),
            rounds.most,
        )
        return max(
            _ROUND * trials.start_cost,
            min((2 * (needed + _SPARE_ROUNDS) + 1) * trials.start_cost, _FOR_CONFIRMING * trials.budget),
        )

    @property
    def _least_starts(self) -> int:
        """If the winner was chosen without a restart, the first measurement had no part in that, and can be its A."""
        return _ROUND if self._restarted else _ROUND - 1

    def _confirm(self, winner: Combination) -> list[Arm]:
        """The arms of an `ab` of the winner against the recipe, with as many rounds as it needs and has time for."""
        trials = self._trials
        is_short = trials.left < _ROUND * trials.usual_start and not self._restarted
        arms = [replace(self._warm_up, side=BASELINE if is_short else WARM_UP)]
        series = f"confirming {self._space.title(winner)} after {arms[0].side}"
        while (todo := self._judge.next_sides(arms, [CANDIDATE])) and trials.left >= len(todo) * trials.best_start:
            self._restarted = True
            for side in todo:
                arm = trials.fresh(winner if side == CANDIDATE else NO_CHANGE, "confirming", series=series)
                if arm.cut_after is not None:
                    return _whole_rounds(arms)
                arms.append(arm)
                if arm.failure:
                    return arms
        return _whole_rounds(arms)

    def _observe(self, observation: Observation) -> None:
        self._observations.append(observation)
        self._effects = Effects(self._observations)

    def _drop(self, combination: Combination, why: str) -> None:
        if combination:
            self._failures[combination] = why
            self._trials.display.warn(f"{self._space.title(combination)} is dropped: {why}")


def _whole_rounds(arms: list[Arm]) -> list[Arm]:
    """The arms up to the A that closes the last round. There are none if no round was finished."""
    whole = arms[:-1] if arms[-1].side == CANDIDATE else arms
    return whole if any(arm.side == CANDIDATE for arm in whole) else []
