"""What `ab` and `bench` share: the workload's options, and how a run is carried out and shown."""

import signal
from collections.abc import Sequence
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lsgctl.ab.generator import load_generator
from lsgctl.ab.journal import Journal, open_journal
from lsgctl.ab.metrics import DECODE, Metric
from lsgctl.ab.plan import Plan
from lsgctl.ab.records import Arm
from lsgctl.ab.runner import run_arms
from lsgctl.ab.workload import SAFE_VOCABULARY, Workload, read_sessions
from lsgctl.cli import options
from lsgctl.cli.tables import print_table
from lsgctl.errors import LsgctlError, UsageError
from lsgctl.files import write_atomically
from lsgctl.fit import shape_of
from lsgctl.paths import relative_path
from lsgctl.recipe import Recipe
from lsgctl.serve import Options
from lsgctl.serve.display import Display
from lsgctl.terminal import printable

if TYPE_CHECKING:
    from lsgctl.ab.findings import Findings


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    json = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="What goes to standard output.")]
RequestsOption = Annotated[
    int | None, typer.Option("--requests", min=1, help="Requests an arm. Default: 40, or the whole file.")
]
InputOption = Annotated[int, typer.Option("--input-tokens", min=1, help="Random tokens in each prompt.")]
OutputOption = Annotated[int, typer.Option("--output-tokens", min=1, help="Tokens to generate for each.")]
PromptsOption = Annotated[
    Path | None, typer.Option("--prompts", metavar="FILE", help="JSON Lines of prompts or conversations.")
]
ConcurrencyOption = Annotated[
    str | None, typer.Option("--concurrency", metavar="N[,N]", help="Default: the recipe's, or 1.")
]
TemperatureOption = Annotated[float, typer.Option("--temperature", min=0, help="0 is greedy.")]
SeedOption = Annotated[int, typer.Option("--seed", help="Of the requests.")]
OutOption = Annotated[
    Path | None, typer.Option("--out", metavar="FOLDER", help="For the samples, reports and evidence.")
]
StallOption = Annotated[
    float,
    typer.Option("--stall-timeout", min=1, metavar="SECONDS", help="Give an arm up after this long without a token."),
]


def workload_of(
    recipe: Recipe | None,
    concurrency: str | None,
    requests: int | None,
    lengths: tuple[int, int],
    prompts: Path | None,
    temperature: float,
    seed: int,
) -> Workload:
    if find_spec("scipy") is None:
        raise LsgctlError(
            "measuring needs SciPy, which the light install leaves out", hint="install lsgctl's `ab` extra"
        )
    words = concurrency.split(",") if concurrency else [str((recipe and recipe.workload.concurrency) or 1)]
    if not all(word.strip().isdecimal() and int(word) for word in words):
        raise UsageError(f"--concurrency takes whole numbers such as 1 or 1,8, not {concurrency!r}")
    vocabulary = (recipe and shape_of(recipe).whole("vocab_size")) or SAFE_VOCABULARY
    recorded = read_sessions(prompts, lengths[1]) if prompts else ()
    return Workload(
        tuple(dict.fromkeys(map(int, words))), requests, *lengths, temperature, seed, vocabulary, prompts, recorded
    )


def run(plan: Plan, folder: Path, fresh: bool, python: str | None, stall_seconds: float) -> Journal:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    display = Display()
    with open_journal(folder, plan.fingerprint(), fresh) as journal:
        try:
            display.progress("starting the load generator")
            with load_generator(python or plan.baseline.recipe.python, stall_seconds) as generator:
                run_arms(plan, journal, generator, Options(python, drain_timeout=0), display)
        except KeyboardInterrupt:
            message = f"interrupted, with {len(journal.finished)} finished arm(s) kept in {relative_path(folder)}"
            raise LsgctlError(message, hint="the same command goes on from there") from None
    return journal


def facts_of(plan: Plan) -> dict[str, str]:
    recipe, host = plan.baseline.recipe, plan.host
    gpus = "".join(f", {name}" for name in dict.fromkeys(device.name for device in host.devices))
    facts = {
        "description": recipe.description,
        "engine": str(recipe.engine),
        "model": recipe.model.name or recipe.model.checkpoint,
    }
    return {name: fact for name, fact in facts.items() if fact} | {
        "host": f"{host.cpu_name}, {host.cores} cores{gpus}",
        "workload": str(plan.workload),
    }


def present(
    title: str,
    facts: dict[str, str],
    arms: Sequence[Arm],
    workload: Workload,
    folder: Path | None,
    format_: Format,
    candidates: dict[str, str] | None = None,
    metric: Metric = DECODE,
    min_change: float = 0.01,
) -> "Findings":
    from lsgctl.ab import report  # SciPy is slow to import, and only the analysis needs it.
    from lsgctl.ab.findings import Findings, analyse

    analysed = analyse(
        arms, candidates or {}, workload.concurrencies, metric, min_change, greedy=not workload.temperature
    )
    findings = Findings(title, facts, arms, *analysed)
    if folder:
        write_atomically(folder / "report.md", report.as_markdown(findings))
        write_atomically(folder / "report.html", report.as_html(findings))
        Display().say(f"Wrote {relative_path(folder / 'report.html')} and report.md.")
    if format_ is Format.json:
        options.print_json(report.as_json(findings))
    elif format_ is Format.markdown:
        print(report.as_markdown(findings), end="")
    else:
        print(printable(f"{title}: {workload}"))
        for table in findings.tables:
            print(printable(f"\n{table.title}{f': {table.verdict.upper()}' if table.verdict else ''}"))
            print_table(table.headings, table.rows)
            print(printable("".join(f"{remark}\n" for remark in table.remarks)), end="")
    return findings
