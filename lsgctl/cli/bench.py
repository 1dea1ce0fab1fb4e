"""The command `lsgctl bench`."""

from typing import Annotated

import typer

from lsgctl.ab.meter import require_ab_extra
from lsgctl.ab.plan import Plan, baseline_side
from lsgctl.cli import completion, options
from lsgctl.cli.checks import check_lint
from lsgctl.cli.measure_options import MeasureOptions, show_findings
from lsgctl.cli.trust import require_trust
from lsgctl.errors import UsageError
from lsgctl.host import detect


def command(
    recipe: Annotated[
        str | None,
        typer.Argument(
            metavar="[RECIPE]",
            help="The recipe to start and measure. With --url it only gives the API key and the workload.",
            autocompletion=completion.recipes,
        ),
    ] = None,
    *,
    url: Annotated[
        str | None,
        typer.Option(
            "--url",
            help="Measure a running server, by its URL or its id in `lsgctl ps`. "
            "The API key comes from RECIPE, or else from $LSGCTL_API_KEY.",
        ),
    ] = None,
    measuring: MeasureOptions,
    changes: options.RecipeOptions,
    python: options.PythonOption = None,
) -> None:
    """Measure one recipe on a fresh server, or a server that is running."""
    resolved = changes.load(recipe) if recipe else None
    require_trust([resolved] if resolved else [])
    require_ab_extra()
    from lsgctl.ab import experiment, results_folder

    if measuring.out:
        results_folder.require_own_reports(measuring.out)
        results_folder.require_no_comparison(measuring.out)
    workload = measuring.workload(resolved)
    if url:
        findings = experiment.bench_running_server(url, resolved, workload, measuring.stall_timeout)
    elif resolved:
        check_lint([resolved], measures=True)
        plan = Plan(baseline_side(resolved), (), workload, detect())
        findings = experiment.bench_recipe(
            plan, experiment.Conduct(measuring.out, True, python, measuring.stall_timeout)
        )
    else:
        raise UsageError("bench needs a recipe, or --url")
    show_findings(findings, measuring.out, measuring.format_)
