"""The order of the arms: warm-up, A, B, A, then C, A and so on. A round gives each candidate one arm.

Each candidate runs between two A arms, so a steady drift in the machine's speed cancels out, and the differences
between the A arms show the noise.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lsgctl.ab.records import BASELINE, WARM_UP

MOST_ROUNDS = 5


class Rounds(NamedTuple):
    """How many rounds a candidate gets: `least`, and then more while its answer is open, up to `most`."""

    least: int = 1
    most: int = MOST_ROUNDS

    def share_of_error(self, done: int) -> float:
        """The share of the allowed error that a look at the result may spend, after so many rounds.

        Each look is one more chance of a false verdict. The first gets half, so that a quiet host needs no second.
        """
        later_looks = max(self.most, done) - self.least
        if not later_looks:
            return 1
        return 0.5 if done <= self.least else 0.5 / later_looks


def remaining(
    finished: Sequence[str], candidates: Sequence[str], rounds: Rounds, is_open: Callable[[str], bool]
) -> list[str]:
    """The sides that are sure to be needed next, in order. It is empty when the run is over.

    `finished` has the sides of the arms so far. `candidates` leaves out those that have failed.
    """
    done, last = Counter(finished), finished[-1] if finished else None
    wanted = [side for turn in range(rounds.least) for side in candidates if done[side] <= turn]
    opening = {None: [WARM_UP, BASELINE], BASELINE: []}.get(last, [BASELINE])
    if not (wanted or opening):
        unsettled = [side for side in candidates if done[side] < rounds.most and is_open(side)]
        wanted = [side for side in unsettled if done[side] == min(done[each] for each in unsettled)]
    return opening + [arm for side in wanted for arm in (side, BASELINE)]
