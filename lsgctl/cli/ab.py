"""The command `lsgctl ab`."""

from typing import Annotated

import typer

from lsgctl.ab.meter import require_ab_extra
from lsgctl.ab.metrics import metric_named
from lsgctl.ab.plan import Plan, baseline_side, candidate_sides
from lsgctl.ab.schedule import MOST_ROUNDS, Rounds
from lsgctl.cli import completion, options
from lsgctl.cli.checks import check_lint
from lsgctl.cli.measure_options import FreshOption, MeasureOptions, MetricOption, MinChangeOption, show_findings
from lsgctl.cli.output import say
from lsgctl.cli.trust import require_trust
from lsgctl.errors import UsageError
from lsgctl.host import detect
from lsgctl.paths import relative_path


def command(
    recipe: options.RecipeArgument,
    others: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[OTHER]...", help="Other recipes to measure against RECIPE.", autocompletion=completion.recipes
        ),
    ] = None,
    *,
    tries: Annotated[
        list[str] | None,
        typer.Option(
            "--try",
            metavar="SETTING=VALUE[,VALUE]",
            help="Measure the recipe with this setting changed, once for each value. Repeatable.",
            autocompletion=completion.assignments,
        ),
    ] = None,
    pin: Annotated[bool, typer.Option("--pin", help="Add a winning setting to the recipe, with its evidence.")] = False,
    keep: Annotated[
        bool, typer.Option("--keep", help="Save the evidence in the recipe's evidence/ folder, whatever the verdict.")
    ] = False,
    name: Annotated[
        str | None, typer.Option("--name", help="The evidence file's name. Default: the model and the setting.")
    ] = None,
    metric: MetricOption = "decode",
    min_change: MinChangeOption = 1,
    rounds: Annotated[int, typer.Option(min=1, help="Measure each candidate on this many fresh servers.")] = 1,
    max_rounds: Annotated[
        int | None,
        typer.Option(
            min=1,
            help=f"Add rounds while the answer is open, up to this many. Default: {MOST_ROUNDS}, or else --rounds.",
        ),
    ] = None,
    fresh: FreshOption = False,
    context: typer.Context,
    measuring: MeasureOptions,
    changes: options.RecipeOptions,
    python: options.PythonOption = None,
) -> None:
    """Measure whether a setting makes a recipe faster, and write the evidence. Each side gets a fresh server."""
    deciding = metric_named(metric)
    has_rounds = (source := context.get_parameter_source("rounds")) and source.name != "DEFAULT"
    most = max_rounds or (rounds if has_rounds else MOST_ROUNDS)
    if most < rounds:
        raise UsageError(f"--max-rounds {most} is less than --rounds {rounds}")
    baseline, overrides = changes.load(recipe), changes.overrides()
    candidates = candidate_sides(recipe, baseline, overrides, tries or (), others or ())
    recipes = [baseline, *(side.recipe for side in candidates)]
    require_trust(recipes)
    check_lint(recipes, measures=True)
    require_ab_extra()
    from lsgctl.ab import experiment, pinning

    plan = Plan(baseline_side(baseline), candidates, measuring.workload(baseline), detect())
    judge = experiment.judge_for(plan.workload, len(candidates), deciding, min_change / 100, Rounds(rounds, most))
    conduct = experiment.Conduct(measuring.out, fresh, python, measuring.stall_timeout)
    result = experiment.compare(plan, judge, overrides, conduct, experiment.Filing(pin, keep, name))
    show_findings(result.findings, result.folder, measuring.format_)
    for path in result.evidence:
        say(f"Evidence: {relative_path(path)}")
    if pin:
        best, path = pinning.pin_best(plan, result.outcomes)
        say(f"Pinned {best.side.title} in {relative_path(baseline.path)}, citing {relative_path(path)}.")
    raise typer.Exit(int(len(result.outcomes) < len(candidates)))
