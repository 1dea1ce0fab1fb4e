import sys
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from lsgctl.cli import options
from lsgctl.cli.checks import check_lint
from lsgctl.deploy import Request
from lsgctl.deploy.service import dns_name
from lsgctl.errors import UsageError
from lsgctl.recipe import load
from lsgctl.recipe.resolving.launch_settings import without_literal_secrets
from lsgctl.terminal import printable


class Target(StrEnum):
    systemd = "systemd"
    docker = "docker"
    compose = "compose"
    k8s = "k8s"
    slurm = "slurm"


def command(
    recipe: options.RecipeArgument,
    to: Annotated[Target, typer.Option("--to", help="The system that will run it.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it here.")] = None,
    force: options.ForceOption = False,
    name: Annotated[
        str | None, typer.Option("--name", help="Of the service or job. The recipe's, if left out.")
    ] = None,
    image: Annotated[str | None, typer.Option("--image", help="Use this container image.")] = None,
    start_timeout: Annotated[int, typer.Option(min=1, metavar="SECONDS", help="How long a start may take.")] = 3600,
    drain_timeout: Annotated[
        int, typer.Option(min=1, metavar="SECONDS", help="How long a stop waits for requests.")
    ] = 120,
    check: Annotated[bool, typer.Option(help="Stop on lint errors.")] = True,
    set_: options.SetOption = None,
    unset: options.UnsetOption = None,
    engine: options.EngineOption = None,
    model: options.ModelOption = None,
    hardware: options.HardwareOption = None,
    site: options.SiteOption = None,
    python: options.PythonOption = None,
    node_rank: options.NodeRankOption = None,
    dist_init_addr: options.DistInitAddrOption = None,
    role: options.RoleOption = None,
    prefill: options.PrefillOption = None,
    decode: options.DecodeOption = None,
) -> None:
    """Write a recipe out for systemd, Docker, Compose, Kubernetes or Slurm."""
    if to in (Target.k8s, Target.slurm) and (role or node_rank is not None or dist_init_addr):
        raise UsageError(
            f"a {to} export holds every role and node", hint="leave out --role, --node-rank and --dist-init-addr"
        )
    resolved = load(
        recipe,
        options.overrides(
            [*(set_ or ()), *([f"image={image}"] if image else [])], unset, engine, model, hardware, site
        ),
    )
    check_lint([resolved], check)
    safe = without_literal_secrets(resolved)
    peers = options.peers(prefill, decode)
    request = Request(
        safe,
        dns_name(name or resolved.label),
        python,
        image,
        role,
        node_rank,
        dist_init_addr,
        peers,
        start_timeout,
        drain_timeout,
    )
    request.notes += [
        f"{key} is a literal secret, and is exported as a reference to {setting.secret.ref}"
        for key, setting in safe.settings.items()
        if setting.secret and not resolved.settings[key].secret
    ]
    text = import_module(f"lsgctl.deploy.{to}").export(request)
    for note in dict.fromkeys(request.notes):
        print(printable(f"lsgctl: note: {note}"), file=sys.stderr)
    if output:
        options.write_new(output, text, force, 0o755 if text.startswith("#!") else None)
    else:
        print(text, end="")
