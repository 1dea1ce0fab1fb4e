"""Writes a run's findings as Markdown, JSON, or one self-contained HTML page."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from lsgctl import markdown
from lsgctl.ab import plots
from lsgctl.ab.evidence import result_of, starts_of
from lsgctl.ab.findings import Findings
from lsgctl.ab.results_folder import HTML, MARKDOWN
from lsgctl.files import write_atomically


def as_markdown(findings: Findings) -> str:
    """The report as Markdown."""
    parts = [
        f"## {markdown.text(findings.title)}",
        "\n".join(f"- {name}: {markdown.text(fact)}" for name, fact in findings.facts.items()),
    ]
    for table in findings.tables:
        parts.append(f"### {markdown.text(table.title)}{f': **{table.verdict}**' if table.verdict else ''}")
        if table.rows:
            parts.append(markdown.table(table.headings, (list(map(markdown.text, row)) for row in table.rows)))
        parts += map(markdown.text, table.remarks)
    return "\n\n".join(parts) + "\n"


def as_json(findings: Findings) -> dict[str, Any]:
    """The report in the shape of `--format json`."""
    comparisons = [
        {
            "side": each.side,
            "concurrency": each.concurrency,
            "verdict": each.verdict,
            "reason": each.reason,
            "results": list(map(result_of, each.changes)),
            "starts": starts_of(each.deciding) if each.deciding else None,
        }
        for each in findings.comparisons
    ]
    tables = [
        {
            "title": each.title,
            "rows": [dict(zip(each.headings, row, strict=True)) for row in each.rows],
            "remarks": each.remarks,
        }
        for each in findings.tables
    ]
    return {"title": findings.title, **findings.facts, "comparisons": comparisons, "tables": tables}


def as_html(findings: Findings) -> str:
    """The report as a page with plots, which needs no other file and no script."""
    template = Path(__file__).with_name("report.html.j2").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(template).render(findings=findings, plots=plots)


def write_reports(findings: Findings, folder: Path) -> None:
    """Writes report.md and report.html into the folder."""
    write_atomically(folder / MARKDOWN, as_markdown(findings))
    write_atomically(folder / HTML, as_html(findings))
