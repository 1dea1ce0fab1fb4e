import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from lsgctl.ab.generator import Endpoint, load_generator
from lsgctl.ab.plan import Plan, baseline_side
from lsgctl.ab.records import BASELINE, Arm
from lsgctl.ab.runner import api_key_of, measure
from lsgctl.cli import measuring, options
from lsgctl.cli.checks import check_lint
from lsgctl.errors import UsageError
from lsgctl.host import detect
from lsgctl.recipe import load
from lsgctl.serve import runs
from lsgctl.serve.display import Display

API_KEY_VARIABLE = "LSGCTL_API_KEY"


def command(
    recipe: Annotated[
        str | None, typer.Argument(metavar="[RECIPE]", help="Started afresh, unless --url is given.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(
            "--url",
            help=f"A running server, or its id in `lsgctl ps`. Its key is the recipe's, or ${API_KEY_VARIABLE}.",
        ),
    ] = None,
    requests: measuring.RequestsOption = None,
    input_tokens: measuring.InputOption = 256,
    output_tokens: measuring.OutputOption = 64,
    prompts: measuring.PromptsOption = None,
    concurrency: measuring.ConcurrencyOption = None,
    temperature: measuring.TemperatureOption = 0,
    seed: measuring.SeedOption = 0,
    out: measuring.OutOption = None,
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
    """Measure one recipe on a fresh server, or a server that is running."""
    resolved = load(recipe, options.overrides(set_, unset, engine, model, hardware, site)) if recipe else None
    workload = measuring.workload_of(
        resolved, concurrency, requests, (input_tokens, output_tokens), prompts, temperature, seed
    )
    if url:
        address = url.rstrip("/").removesuffix("/v1") if "://" in url else runs.find(url, live_only=True).facts["url"]
        endpoint = Endpoint(address, (resolved and api_key_of(resolved)) or os.environ.get(API_KEY_VARIABLE))
        display = Display()
        with load_generator(python, stall_timeout) as generator:
            measured = measure(
                generator, endpoint, workload, lambda sample, _: display.progress("measuring", f"request {sample.key}")
            )
        measuring.present(address, {"workload": str(workload)}, [Arm(BASELINE, measured)], workload, out, format_)
        return
    if resolved is None:
        raise UsageError("bench needs a recipe, or --url")
    check_lint([resolved])
    plan = Plan(baseline_side(resolved), (), workload, detect())
    with tempfile.TemporaryDirectory() as scratch:
        journal = measuring.run(plan, out or Path(scratch), True, python, stall_timeout)
    measuring.present(resolved.label, measuring.facts_of(plan), journal.arms, workload, out, format_)
