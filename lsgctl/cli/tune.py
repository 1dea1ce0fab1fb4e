"""The command `lsgctl tune`."""

import math
from typing import Annotated

import typer

from lsgctl.ab.meter import require_ab_extra
from lsgctl.ab.metrics import metric_named
from lsgctl.cli import completion, options
from lsgctl.cli.checks import check_lint
from lsgctl.cli.measure_options import Format, FreshOption, MeasureOptions, MetricOption, MinChangeOption, show_findings
from lsgctl.cli.output import say
from lsgctl.cli.trust import require_trust
from lsgctl.errors import UsageError
from lsgctl.paths import relative_path
from lsgctl.serve.display import Display
from lsgctl.terminal import printable


def command(
    recipe: options.RecipeArgument,
    *,
    minutes: Annotated[
        float, typer.Option("--minutes", help="The time for the whole search, with that of an interrupted run.")
    ] = 30,
    pin: Annotated[
        bool, typer.Option("--pin", help="Add a confirmed winner to the recipe, with its evidence.")
    ] = False,
    metric: MetricOption = "decode",
    min_change: MinChangeOption = 1,
    tries: Annotated[
        list[str] | None,
        typer.Option(
            "--try",
            metavar="SETTING=VALUE[,VALUE]",
            help="Also try these values of a setting, before all others. Repeatable.",
            autocompletion=completion.assignments,
        ),
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option("--only", metavar="KNOB", help="Vary only this knob, and --try. Repeatable.")
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option("--skip", metavar="KNOB", help="Leave this knob alone. Repeatable.")
    ] = None,
    lossy: Annotated[
        bool, typer.Option("--lossy", help="Also try settings that change the answers, such as quantisation.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would be tried, and start nothing.")] = False,
    fresh: FreshOption = False,
    measuring: MeasureOptions,
    changes: options.RecipeOptions,
    python: options.PythonOption = None,
) -> None:
    """Search for the settings that make a recipe fastest on this host, and confirm the winner as `ab` would."""
    if not 0 < minutes < math.inf:
        raise UsageError(f"--minutes takes a number above 0, not {minutes:g}")
    display, deciding, baseline = Display(), metric_named(metric), changes.load(recipe)
    if not dry_run:
        require_trust([baseline])
    check_lint([baseline], measures=True)
    require_ab_extra()
    from lsgctl.ab import pinning
    from lsgctl.ab.experiment import Conduct
    from lsgctl.tune.space import Scope
    from lsgctl.tune.tuning import Goal, Tuning

    tuning = Tuning(
        recipe,
        changes.overrides(),
        measuring.workload(baseline),
        not (measuring.kind or measuring.prompts),
        Goal(deciding, min_change / 100, minutes),
        Scope(tuple(tries or ()), tuple(only or ()), tuple(skip or ()), lossy),
    )
    conduct = Conduct(measuring.out, fresh, python, measuring.stall_timeout)
    tuned = tuning.preview() if dry_run else tuning.run(conduct, pin, display)
    more = {
        "result": tuned.conclusion,
        "better": tuned.is_better,
        "winner": tuned.winner,
        "options": [row._asdict() for row in tuned.rows],
    }
    show_findings(tuned.findings, tuned.folder, measuring.format_, more, with_arms=False)
    if measuring.format_ is Format.text:
        print(printable(f"\n{tuned.conclusion}"))
    if tuned.plan and tuned.outcome and tuned.is_better and pin:
        best, path = pinning.pin_best(tuned.plan, [tuned.outcome], may_drop=True)
        say(f"Pinned {best.side.title} in {relative_path(baseline.path)}, citing {relative_path(path)}.")
    elif tuned.folder and tuned.outcome:
        say(f"Evidence: {relative_path(tuned.folder / f'{tuned.outcome.name}.yaml')}")
        if tuned.is_better:
            say("The same command with --pin adds it to the recipe, and measures nothing again.")
