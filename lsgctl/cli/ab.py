import os
from pathlib import Path
from typing import Annotated

import typer

from lsgctl.ab.metrics import METRICS
from lsgctl.ab.plan import Plan, baseline_side, candidate_sides
from lsgctl.cli import measuring, options
from lsgctl.cli.checks import check_lint
from lsgctl.errors import LsgctlError, UsageError
from lsgctl.files import write_atomically
from lsgctl.host import detect
from lsgctl.paths import is_installed_data, relative_path
from lsgctl.recipe import load
from lsgctl.serve.display import Display


def command(
    recipe: options.RecipeArgument,
    others: Annotated[list[str] | None, typer.Argument(metavar="[OTHER]...", help="Recipes to try against it.")] = None,
    tries: Annotated[
        list[str] | None, typer.Option("--try", metavar="SETTING=VALUE[,VALUE]", help="Repeatable.")
    ] = None,
    pin: Annotated[bool, typer.Option("--pin", help="Add a winning setting to the recipe, with its evidence.")] = False,
    keep: Annotated[
        bool, typer.Option("--keep", help="File the evidence by the recipe, whatever the verdict.")
    ] = False,
    name: Annotated[str | None, typer.Option("--name", help="Of the evidence file.")] = None,
    metric: Annotated[str, typer.Option("--metric", help=f"What decides: {', '.join(METRICS)}.")] = "decode",
    min_change: Annotated[
        float, typer.Option(min=0, metavar="PERCENT", help="The least change that gets a verdict.")
    ] = 1,
    rounds: Annotated[int, typer.Option(min=1, help="Servers for each candidate.")] = 1,
    requests: measuring.RequestsOption = None,
    input_tokens: measuring.InputOption = 256,
    output_tokens: measuring.OutputOption = 64,
    prompts: measuring.PromptsOption = None,
    concurrency: measuring.ConcurrencyOption = None,
    temperature: measuring.TemperatureOption = 0,
    seed: measuring.SeedOption = 0,
    out: measuring.OutOption = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Measure again instead of resuming.")] = False,
    stall_timeout: measuring.StallOption = 300,
    format_: measuring.FormatOption = measuring.Format.text,
    set_: options.SetOption = None,
    unset: options.UnsetOption = None,
    engine: options.EngineOption = None,
    model: options.ModelOption = None,
    hardware: options.HardwareOption = None,
    site: options.SiteOption = None,
    python: options.PythonOption = None,
) -> None:
    """Measure a setting against the recipe as it is, on a fresh server an arm, and keep the evidence."""
    if metric not in METRICS:
        raise UsageError(f"--metric is one of {', '.join(METRICS)}, not {metric}")
    overrides = options.overrides(set_, unset, engine, model, hardware, site)
    baseline = load(recipe, overrides)
    candidates = candidate_sides(recipe, baseline, overrides, tries or (), others or ())
    check_lint([baseline, *(side.recipe for side in candidates)])
    if (pin or keep) and (is_installed_data(baseline.path) or not os.access(baseline.path.parent, os.W_OK)):
        raise LsgctlError(
            f"{baseline.name} cannot be changed", hint=f"measure a recipe of your own with `extends: {baseline.name}`"
        )
    workload = measuring.workload_of(
        baseline, concurrency, requests, (input_tokens, output_tokens), prompts, temperature, seed
    )
    plan = Plan(baseline_side(baseline), candidates, workload, detect(), rounds)

    from lsgctl.ab import evidence

    folder = out or Path("lsgctl-results", f"{evidence.slug(baseline.label)}-{plan.fingerprint()[:8]}")
    journal = measuring.run(plan, folder, fresh, python, stall_timeout)
    titles = {side.letter: side.title for side in candidates}
    facts = measuring.facts_of(plan)
    findings = measuring.present(
        baseline.label, facts, journal.arms, workload, folder, format_, titles, METRICS[metric], min_change / 100
    )
    caveats = ["The run was interrupted and resumed, so its arms lie further apart in time."] * journal.interrupted
    changed = [*(text.partition("=")[0] for text in overrides.set), *overrides.unset]
    caveats += [f"Both sides ran with {', '.join(changed)} changed on the command line."] * bool(changed)
    named = (
        evidence.outcome_of(
            plan, side, findings.comparisons, caveats, name and name + f"-{side.letter}" * (len(titles) > 1)
        )
        for side in candidates
    )
    outcomes = list(filter(None, named))
    say = Display().say
    for outcome in outcomes:
        write_atomically(folder / f"{outcome.name}.yaml", outcome.text)
        say(
            f"Evidence: {relative_path(evidence.keep(outcome, baseline.path) if keep else folder / f'{outcome.name}.yaml')}"
        )
    if pin:
        best, path = evidence.pin_best(plan, outcomes)
        say(f"Pinned {best.side.title} in {relative_path(baseline.path)}, citing {relative_path(path)}.")
    raise typer.Exit(int(len(outcomes) < len(candidates)))
