"""The command `lsgctl fit`."""

from typing import Any

import typer
from rich.text import Text

from lsgctl import cluster
from lsgctl.cli import options
from lsgctl.cli.output import print_json
from lsgctl.cli.tables import console
from lsgctl.fit import GIB, Budget, Fit, fit
from lsgctl.terminal import printable

_WIDTH = 60
_FILLS = (("█", "blue"), ("▓", "green"), ("▒", "yellow"), ("▚", "magenta"), ("▞", "cyan"))


def command(
    recipe: options.RecipeArgument,
    format_: options.FormatOption = options.TextOrJson.text,
    *,
    changes: options.RecipeOptions,
    role: options.RoleOption = None,
) -> None:
    """Show how a recipe uses VRAM and RAM, and how many expert slots would fit. Exits 1 if it does not fit."""
    resolved = changes.load(recipe)
    own = cluster.role_recipe(resolved, role) if role else resolved
    result = fit(own)
    if format_ is options.TextOrJson.json:
        print_json(_as_json(result))
    else:
        for gpu in result.gpus:
            _draw(gpu, f"each {printable(gpu.name)}", "left for KV", result.kv_bytes_per_token)
        _draw(result.ram, "RAM of a node", "free", None)
        if result.largest_pool is not None:
            caution = ", at most" if result.unknown else ""
            print(f"Largest pool that fits: LK_POOL_SLOTS={result.largest_pool}{caution}")
        for fact in result.unknown:
            print(f"Not known: {printable(fact)}")
    raise typer.Exit(int(not result.fits))


def _draw(budget: Budget, title: str, rest: str, bytes_per_token: float | None) -> None:
    """Draws a budget as a bar with a legend. `rest` is the legend's name for the part that is left."""
    screen, parts = console(), {name: size for name, size in budget.parts.items() if size}
    whole = max(budget.capacity or 0, budget.used) or 1
    screen.print(Text(title + (f", {budget.capacity / GIB:.0f} GiB" if budget.capacity else ""), "bold"))
    bar, legend = Text(), []
    for (name, size), (fill, colour) in zip(parts.items(), _FILLS * 2, strict=False):
        bar.append(fill * max(1, round(_WIDTH * size / whole)), colour)
        legend.append(Text.assemble("  ", (fill, colour), f" {name:18}{size / GIB:8.2f} GiB"))
    if budget.left is not None and budget.limit is not None:
        bar.append("░" * (round(_WIDTH * budget.limit / whole) - len(bar)))
        tokens = f", about {budget.left / bytes_per_token:,.0f} tokens" if bytes_per_token and budget.left > 0 else ""
        label, style = (rest, "") if budget.left >= 0 else ("over by", "bold red")
        legend.append(Text(f"  ░ {label:18}{abs(budget.left) / GIB:8.2f} GiB{tokens}", style))
    screen.print(Text.assemble("  [", bar, " " * (_WIDTH - len(bar)), "]"), *legend, "", sep="\n")


def _as_json(result: Fit) -> dict[str, Any]:
    def gibibytes(size: float | None) -> float | None:
        return None if size is None else round(size / GIB, 4)

    def budget(each: Budget) -> dict[str, Any]:
        sizes = {"capacity": each.capacity, "limit": each.limit, **each.parts, "left": each.left}
        return {
            "name": each.name,
            **{f"{name.lower().replace(' ', '_')}_gib": gibibytes(size) for name, size in sizes.items()},
        }

    summary = {"fits": result.fits, "largest_pool": result.largest_pool, "unknown": result.unknown}
    return {"gpus": list(map(budget, result.gpus)), "ram": budget(result.ram), **summary}
