"""The options that `ab`, `bench` and `tune` share, and the printing of their findings."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from lsgctl.ab.meter import STALL_SECONDS
from lsgctl.ab.metrics import METRICS
from lsgctl.ab.prompts_file import read_sessions
from lsgctl.ab.workload import AGENT_PREFIX_TOKENS, Kind, Traffic, suited_to
from lsgctl.cli.output import print_json, say
from lsgctl.cli.tables import print_table
from lsgctl.errors import UsageError
from lsgctl.paths import relative_path
from lsgctl.recipe import Recipe
from lsgctl.terminal import printable

if TYPE_CHECKING:
    from lsgctl.ab.findings import Findings


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    json = "json"


MetricOption = Annotated[
    str, typer.Option("--metric", help=f"The metric that decides the verdict: {', '.join(METRICS)}.")
]
MinChangeOption = Annotated[
    float, typer.Option("--min-change", min=0, metavar="PERCENT", help="Call any smaller change inconclusive.")
]
FreshOption = Annotated[bool, typer.Option("--fresh", help="Measure everything again instead of resuming.")]


class MeasureOptions(NamedTuple):
    """Which requests to send, and where the results go."""

    requests: Annotated[
        int | None,
        typer.Option(
            "--requests",
            min=1,
            help="How many requests each server gets. Default: 8 for each client and at least 40, or all of --prompts.",
        ),
    ] = None
    kind: Annotated[
        Kind | None,
        typer.Option(
            "--workload",
            help="Send random tokens (the default), source code, or a coding agent's short turns behind a long prefix.",
        ),
    ] = None
    input_tokens: Annotated[
        int, typer.Option("--input-tokens", min=1, help="The length of each prompt, or what an agent's turn adds.")
    ] = 256
    prefix_tokens: Annotated[
        int, typer.Option("--prefix-tokens", min=1, help="The length of the agent's prefix, if the context has room.")
    ] = AGENT_PREFIX_TOKENS
    output_tokens: Annotated[int, typer.Option("--output-tokens", min=1, help="The length of each answer.")] = 64
    prompts: Annotated[
        Path | None,
        typer.Option(
            "--prompts", metavar="FILE", help="Send these prompts or conversations (JSON Lines), not random tokens."
        ),
    ] = None
    concurrency: Annotated[
        str | None,
        typer.Option(
            "--concurrency",
            metavar="N[,N]",
            help="How many clients send at once. Each number is measured. Default: the recipe's, or 1.",
        ),
    ] = None
    temperature: Annotated[
        float, typer.Option("--temperature", min=0, help="The sampling temperature. 0 is greedy decoding.")
    ] = 0
    seed: Annotated[int, typer.Option("--seed", help="The same seed gives the same requests.")] = 0
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FOLDER", help="Write the samples, reports and evidence here.")
    ] = None
    stall_timeout: Annotated[
        float,
        typer.Option(
            "--stall-timeout", min=1, metavar="SECONDS", help="Give up on a server that sends no token for this long."
        ),
    ] = STALL_SECONDS
    format_: Annotated[Format, typer.Option("--format", help="The output format.")] = Format.text

    def workload(self, recipe: Recipe | None) -> Traffic:
        """The requests that these options ask for. The recipe gives the vocabulary and the default concurrency."""
        levels = (self.concurrency or str((recipe and recipe.workload.concurrency) or 1)).split(",")
        if not all(level.strip().isdecimal() and int(level) for level in levels):
            raise UsageError(f"--concurrency takes whole numbers such as 1 or 1,8, not {self.concurrency!r}")
        if self.prompts and self.kind:
            raise UsageError("--prompts and --workload both say what to send", hint="leave one of them out")
        traffic = Traffic(
            concurrencies=tuple(dict.fromkeys(map(int, levels))),
            requests=self.requests,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            temperature=self.temperature,
            seed=self.seed,
            file=self.prompts,
            recorded=read_sessions(self.prompts, self.output_tokens) if self.prompts else (),
            kind=self.kind or Kind.random,
            prefix_tokens=self.prefix_tokens,
        )
        return suited_to(traffic, recipe)


def show_findings(
    findings: "Findings",
    folder: Path | None,
    format_: Format,
    more: Mapping[str, object] | None = None,
    with_arms: bool = True,
) -> None:
    """Prints the findings, and has the reports written if there is a folder for them. JSON also gets `more`."""
    from lsgctl.ab import report
    from lsgctl.ab.findings import ARMS_TITLE

    if folder:
        report.write_reports(findings, folder)
        say(f"Wrote {relative_path(folder / 'report.html')} and report.md.")
    if format_ is Format.json:
        print_json(report.as_json(findings) | dict(more or {}))
    elif format_ is Format.markdown:
        print(report.as_markdown(findings), end="")
    else:
        print(printable(f"{findings.title}: {findings.facts['workload']}"))
        for table in (each for each in findings.tables if with_arms or each.title != ARMS_TITLE):
            print(printable(f"\n{table.title}{f': {table.verdict.upper()}' if table.verdict else ''}"))
            print_table(table.headings, table.rows)
            print(printable("".join(f"{remark}\n" for remark in table.remarks)), end="")
