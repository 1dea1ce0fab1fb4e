"""The options that suit one recipe, in the order in which to try them, and the recipe of each combination."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from lsgctl.ab.metrics import Metric, Verdict
from lsgctl.ab.plan import assignments_of, candidate_side
from lsgctl.ab.workload import Kind, Traffic
from lsgctl.checkpoint.families import family_of
from lsgctl.errors import RecipeError, UsageError
from lsgctl.expressions.facts import Facts
from lsgctl.expressions.gates import closed_gate
from lsgctl.expressions.unknown import UNKNOWN
from lsgctl.fit import fit
from lsgctl.fit.model_facts import model_facts
from lsgctl.fit.sizing import sizing
from lsgctl.fit.weights import weights_of
from lsgctl.host import Host
from lsgctl.host.cards import device_facts
from lsgctl.host.engine_rules import cores_left_free
from lsgctl.lint import lint
from lsgctl.lint.check import evidence_near
from lsgctl.lint.evidence_scope import measured_settings, standing
from lsgctl.problem import did_you_mean
from lsgctl.recipe import Library, Overrides, Recipe, resolve, select
from lsgctl.recipe.meaning import is_default, meaning
from lsgctl.recipe.resolving.resolver import complete_recipe
from lsgctl.tune.knobs import Circumstances, Option, keys_of_knobs, knobs, options_for

Combination = frozenset[Option]
NO_CHANGE: Combination = frozenset()

# Evidence is near if its scope differs from the recipe in at most this many of model, GPU, TP size and so on.
_NEAR = 2
# These warnings only say that a setting has not been measured here, or how it once did. The search measures it.
_ABOUT_EVIDENCE = ("outside-evidence", "against-evidence", "pin-overridden")


class Scope(NamedTuple):
    """Which options the user wants tried. Each field is the option of `lsgctl tune` with that name."""

    tries: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    lossy: bool = False


class Space:
    """`options` are worth a measurement, the most promising first. `ruled_out` has the reason for each other one."""

    def __init__(
        self, name: str, overrides: Overrides, host: Host, traffic: Traffic, metric: Metric, scope: Scope
    ) -> None:
        self._selection, self._overrides, self._library = select(name), overrides, Library()
        self._recipes: dict[tuple[Combination, bool], Recipe] = {}
        self._titles: dict[Combination, str] = {}
        self._faults: dict[Combination, dict[str, str]] = {}
        self.baseline = self.recipe(NO_CHANGE)
        self._host_facts = _facts_that_recipe_lacks(self.baseline, host)
        here = self._resolved(NO_CHANGE, on_host=True)
        facts = Facts(next(iter(here.workers.values())).recipe, here)
        self.circumstances = _circumstances(facts, traffic, metric)

        asked = [
            Option(each.partition("=")[0], (_pair(each),))
            for tried in scope.tries
            for each in assignments_of(tried, here)
        ]
        listed = [each for each in options_for(facts, self.circumstances) if self._can_act(each, facts)]
        evidence = _near_evidence(
            replace(here, workload=here.workload._replace(concurrency=max(traffic.concurrencies))), self._library
        )
        # Evidence may be a stranger's, so it can bring other values for the knobs, but no other settings.
        better = (option for option, rank in evidence.items() if rank < 0 and option.keys <= keys_of_knobs())
        cited = [option for option in better if self._can_act(option, facts)]
        found = _sharing_knobs([*listed, *cited, *asked])
        unasked = [each for each in _chosen(found, scope) if not _is_among(each, asked)]
        wanted = [each for each in found if _is_among(each, asked)] + _by_promise(unasked, evidence)

        self.options: list[Option] = []
        self.ruled_out: dict[Option, str] = {}
        for option in wanted:
            why = self.objection(frozenset([option]))
            if not why and self._is_as_now(option):
                continue
            if is_lossy([option]) and not (scope.lossy or _is_among(option, asked)):
                why = "it changes the answers; --lossy tries it"
            if why:
                self.ruled_out[option] = why
            else:
                self.options.append(option)

    def recipe(self, combination: Combination) -> Recipe:
        """The recipe with these options. The same combination gives the same object."""
        return self._resolved(combination, on_host=False)

    def title(self, combination: Combination) -> str:
        """The settings in which the combination differs from the recipe, with secrets masked."""
        if combination not in self._titles:
            try:
                self._titles[combination] = candidate_side("", self.baseline, self.recipe(combination)).title
            except RecipeError:
                return ", ".join(sorted(key for option in combination for key in option.keys))
        return self._titles[combination]

    def objection(self, combination: Combination) -> str | None:
        """What lint or `fit` has against the combination, and not against the recipe as it is."""
        known = self._faults_of(NO_CHANGE)
        faults = self._faults_of(combination)
        return next((message for kind, message in faults.items() if kind not in known), None)

    def _faults_of(self, combination: Combination) -> dict[str, str]:
        """Each fault's message, by what tells it from other faults even if a figure in the message has changed."""
        if combination not in self._faults:
            try:
                recipe = self._resolved(combination, on_host=True)
                problems = [each for each in lint(recipe, self._library, "host") if each.severity != "note"]
            except RecipeError as error:
                return {"unresolved": error.problems[0].message}
            self._faults[combination] = faults = {
                "".join(letter for letter in each.message if not letter.isdigit()): f"lint: {each.message}"
                for each in problems
                if each.rule not in _ABOUT_EVIDENCE
            }
            memory = [fit(role.recipe) for role in recipe.workers.values()]
            if any(each.weights_are_known and (each.vram_shortfall or not each.fits) for each in memory):
                faults["fit"] = "by `lsgctl fit`, the memory has no room for it"
        return self._faults[combination]

    def _resolved(self, combination: Combination, on_host: bool) -> Recipe:
        if (combination, on_host) not in self._recipes:
            own = [f"{key}={text}" for option in sorted(combination) for key, text in option.settings]
            assignments = (*(self._host_facts if on_host else ()), *self._overrides.set, *own)
            unset = (*self._overrides.unset, *(key for option in sorted(combination) for key in option.dropped))
            resolution = resolve(self._selection, self._overrides._replace(set=assignments, unset=unset), self._library)
            self._recipes[combination, on_host] = complete_recipe(resolution)
        return self._recipes[combination, on_host]

    def _can_act(self, option: Option, facts: Facts) -> bool:
        """Whether the release has the option's settings, and the recipe uses the feature that the first belongs to."""
        wanted = [key for key, _ in option.settings]
        return all(map(self.baseline.catalog.entry, wanted)) and not (wanted and closed_gate(wanted[0], facts))

    def _is_as_now(self, option: Option) -> bool:
        changed, catalog = self.recipe(frozenset([option])), self.baseline.catalog

        def is_same(key: str) -> bool:
            old, new = self.baseline.get(key), changed.get(key)
            if old and new:
                return bool(meaning(old, catalog) == meaning(new, catalog))
            return all(each.value is False or is_default(each, catalog) for each in (old, new) if each)

        return all(map(is_same, option.keys))


def is_lossy(options: Iterable[Option]) -> bool:
    """Whether any of the options is known to change the model's answers."""
    return any(option.keys & set(sizing()["new"]["lossy"]) for option in options)


def _pair(assignment: str) -> tuple[str, str]:
    key, _, text = assignment.partition("=")
    return key, text


def _is_among(option: Option, others: Iterable[Option]) -> bool:
    return any((set(option.settings), option.dropped) == (set(other.settings), other.dropped) for other in others)


def _facts_that_recipe_lacks(recipe: Recipe, host: Host) -> tuple[str, ...]:
    """This host's facts, as --set takes them. Those of its GPUs count only if the recipe says nothing of any."""
    stated, of_gpus = recipe.hardware.facts, device_facts(host.devices).keys()
    known = stated.keys() | (of_gpus if stated.keys() & {"gpu", *of_gpus} or not host.devices else set())
    return tuple(f"hardware.{key}={json.dumps(value)}" for key, value in host.hardware().items() if key not in known)


def _circumstances(facts: Facts, traffic: Traffic, metric: Metric) -> Circumstances:
    recipe, shape = facts.recipe, facts.shape
    has_head = weights_of(shape, model_facts(recipe, sizes=True).facts).draft
    cores, ranks = facts.value("cores"), facts.value("ranks_at_once")
    usual = UNKNOWN if UNKNOWN in (cores, ranks) else max(1, cores // ranks)
    if isinstance(usual, int) and facts.value("device") != "cpu":
        usual -= cores_left_free(usual)
    return Circumstances(
        goal=metric.key.partition("-")[0],
        clients=max(traffic.concurrencies),
        prompt_tokens=traffic.longest_new_prompt(),
        context_tokens=traffic.longest_new_prompt() + traffic.prefix_tokens * (traffic.kind == Kind.agent),
        prompts="own" if traffic.file else "text" if traffic.is_text else "random",
        own_head=family_of(shape.config).draft.get("speculative-algorithm", "") if has_head else "",
        usual_threads=usual,
    )


def _near_evidence(recipe: Recipe, library: Library) -> dict[Option, int]:
    """The settings of near evidence. A rank below zero means better, and lower if nearer. Above zero means worse."""
    ranks: dict[Option, int] = {}
    for evidence in evidence_near(library, str(recipe.path.parent)):
        nearness = _NEAR + 1 - len(standing(recipe, evidence).differences)
        settings = measured_settings(evidence, recipe.catalog)
        is_plain = settings and all(isinstance(each.value, str | bool) for each in settings)
        if nearness > 0 and is_plain and evidence.verdict != Verdict.INCONCLUSIVE:
            # Quoted, so that a value in a stranger's file stays text, and is no template or reference to a secret.
            texts = [(each.key, _as_assigned(each.value)) for each in settings]
            option = Option(settings[0].key, tuple(texts))
            rank = -nearness if evidence.verdict == Verdict.BETTER else nearness
            ranks[option] = max(rank, ranks.get(option, 0), key=abs)
    return ranks


def _as_assigned(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    return text if text.replace(".", "").replace("_", "").isalnum() else f"!literal {json.dumps(text)}"


def _sharing_knobs(options: Iterable[Option]) -> list[Option]:
    """Each option once. One that shares a setting with an earlier option excludes it, and so joins its knob."""
    found: list[Option] = []
    for option in options:
        if not _is_among(option, found):
            knob = next((each.knob for each in found if each.keys & option.keys), option.knob)
            found.append(option._replace(knob=knob))
    return found


def _chosen(options: list[Option], scope: Scope) -> Iterator[Option]:
    names = [*knobs(), *(option.knob for option in options)]
    for name in (*scope.only, *scope.skip):
        if name not in names:
            raise UsageError(f"there is no knob {name}", hint=did_you_mean(name, names) or ", ".join(knobs()))
    return (each for each in options if each.knob not in scope.skip and each.knob in (scope.only or names))


def _by_promise(options: list[Option], evidence: dict[Option, int]) -> list[Option]:
    """By the evidence, and then each knob's first option before any knob's second."""
    seen, order = Counter[str](), {}
    for option in options:
        seen[option.knob] += 1
        order[option] = (
            next((rank for each, rank in evidence.items() if _is_among(option, [each])), 0),
            seen[option.knob],
        )
    return sorted(options, key=order.__getitem__)
