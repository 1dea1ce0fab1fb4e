"""The command `lsgctl ps`."""

import time
from datetime import timedelta
from typing import Annotated, Any

import typer

from lsgctl.cli import options
from lsgctl.cli.output import print_json
from lsgctl.cli.tables import print_table
from lsgctl.serve import runs, status


def command(
    everything: Annotated[bool, typer.Option("--all", "-a", help="Include the runs that have ended.")] = False,
    format_: options.FormatOption = options.TextOrJson.text,
) -> None:
    """List the servers that lsgctl started, with the hit rate of each one's expert pool."""
    rows = [_describe(run) for run in runs.all_runs() if everything or run.is_alive]
    if format_ is options.TextOrJson.json:
        print_json(rows)
        return
    headings = ("ID", "RECIPE", "ENGINE", "STATE", "URL", "UP", "POOL")
    print_table(
        headings,
        (
            (*(row[key] for key in ("id", "recipe", "engine", "state", "url")), _age(row), _pool(row["pool"]))
            for row in rows
        ),
    )


def _describe(run: runs.Run) -> dict[str, Any]:
    reports = status.read_reports(run.status_folder)
    return {
        "id": run.id,
        **{key: run.facts.get(key) for key in ("recipe", "engine", "url", "pid", "started")},
        "state": run.state,
        "log": str(run.log),
        "lock": str(run.lock_file),
        "pool": status.pool_totals(reports),
        "ranks": reports,
    }


def _age(row: dict[str, Any]) -> timedelta | None:
    return None if row["state"] in (*runs.ENDED, "killed") else timedelta(seconds=int(time.time() - row["started"]))


def _pool(pool: dict[str, Any] | None) -> str | None:
    if pool is None:
        return None
    rate = "-" if pool["hit_rate"] is None else f"{pool['hit_rate']:.1%}"
    return (
        f"{pool['slots']} slots, hit rate {rate}, {pool['admissions']} admissions, "
        f"{pool['fill_path']} fills {pool['fill_seconds']:.2f} s"
    )
