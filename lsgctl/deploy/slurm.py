"""A Slurm batch script: a job step for each server, with a task on each of its nodes."""

import shlex
from string import Template

from lsgctl import cluster
from lsgctl.deploy.container import CACHE
from lsgctl.deploy.service import RESTARTS, Request, Service, argv_reading_secrets, plain_env
from lsgctl.recipe import Secret
from lsgctl.render import shell_path

# A worker's host is known only when the job runs. This marker stands for it in the router's arguments, until `_word`
# turns it into a look-up in the script's `hosts` array.
_HOST = "@host{}@"
_FRAME = Template("""#!/bin/bash
$directives
# Single quotes are meant, and srun and trap call the functions.
# shellcheck disable=SC2016,SC1003,SC1111,SC1112,SC2317,SC2329
set -u
mapfile -t hosts < <(scontrol show hostnames "$$SLURM_JOB_NODELIST")
front=$$(mktemp)

$functions

# step FUNCTION FIRST_NODE NODES [SRUN_OPTION...]
step() {
  srun --overlap --kill-on-bad-exit=1 --export=ALL --cpu-bind=none \\
    --relative="$$2" --nodes="$$3" --ntasks="$$3" "$${@:4}" \\
    bash -c "$$(declare -p hosts front; declare -f "$$1"); ulimit -l unlimited 2>/dev/null; $$1" &
  steps+=($$!)
}

# A signal to a whole step would skip the drain, so the process that clients talk to gets it alone.
drain() {
  stopping=1
  kill -TERM "$$(cat "$$front")" 2>/dev/null
  for _ in $$(seq $drain_seconds); do kill -0 "$${steps[-1]}" 2>/dev/null && sleep 1; done
}
stopping=0
trap drain TERM INT
trap 'rm -f "$$front"' EXIT

for _ in $$(seq $attempts); do
  steps=()
$steps
  wait -n
  kill -TERM "$${steps[@]}" 2>/dev/null
  wait
  [ "$$stopping" = 0 ] || exit 0
  echo "A server ended. All are started again, $restarts times at most." >&2
  sleep 15
  [ "$$stopping" = 0 ] || exit 0
done
exit 1
""")


def export(request: Request) -> str:
    """The text of a script for `sbatch`."""
    python = request.python or request.recipe.python
    # An image needs the Pyxis plugin, so the recipe's image is used only if no interpreter was named.
    in_image = bool(request.image or (request.recipe.image and not python))
    services = request.all_services(
        "python3" if in_image else python or "python3", None, lambda _, __, first: _HOST.format(first)
    )
    workers = [service for service in services if not service.is_router]
    gpus = max(service.gpus for service in workers)
    directives = [
        f"--job-name={request.name}",
        f"--nodes={sum(service.nodes for service in workers)}",
        "--ntasks-per-node=1",
        *([f"--gpus-per-node={gpus}"] if gpus else []),
        "--exclusive",
        "--mem=0",
        f"--signal=B:TERM@{request.drain_seconds}",
        "--output=%x-%j.log",
    ]
    steps, functions, first = [], [], 0
    for service in services:
        at = 0 if service.is_router else first
        options = _pyxis(request, service) if in_image else ""
        steps.append(f"  step {_function_name(service)} {at} {1 if service.is_router else service.nodes}{options}")
        functions.append(_function(service, at, service is services[-1]))
        first += service.nodes
    return _FRAME.substitute(
        directives="\n".join(f"#SBATCH {each}" for each in directives),
        functions="\n\n".join(functions),
        steps="\n".join(steps),
        drain_seconds=request.drain_seconds,
        attempts=RESTARTS + 1,
        restarts=RESTARTS,
    )


def _function_name(service: Service) -> str:
    return f"serve_{service.name.replace('-', '_')}"


def _function(whole: Service, first_node: int, is_front: bool) -> str:
    """The shell function that runs one server on one node. `is_front` marks the server that clients talk to."""
    service = whole.for_a_scheduler()
    lines = [f"export {name}={shlex.quote(value)}" for name, value in plain_env(service.launch).items()]
    if service.prepare_command:
        lines.append(f"{shlex.join(service.prepare_command)} || exit")
    if is_front:
        lines.append('[ "$SLURM_PROCID" != 0 ] || echo $$ >"$front"')
    words = [_word(word, service) for word in argv_reading_secrets(service.launch, _place)]
    if service.nodes > 1:
        words += [
            "--node-rank",
            '"$SLURM_PROCID"',
            "--dist-init-addr",
            f'"${{hosts[{first_node}]}}:{cluster.DIST_PORT}"',
        ]
    command = "".join(f" \\\n    {word}" if word.startswith("--") else f" {word}" for word in words)
    return "\n".join([f"{_function_name(service)}() {{", *(f"  {line}" for line in (*lines, f"exec{command}")), "}"])


def _place(secret: Secret) -> str | None:
    """Where the job reads a secret. Slurm stores none, so it is the user's own file, or a variable of the submitter."""
    return shell_path(secret.ref) if secret.kind == "file" else None


def _word(word: str, service: Service) -> str:
    """One argument, quoted for the shell."""
    before, marker, rest = word.partition("@host")
    if not (service.is_router and marker and before == "http://"):
        return shlex.quote(word)
    number, _, port = rest.partition("@")
    return f'"http://${{hosts[{number}]}}{port}"'


def _pyxis(request: Request, service: Service) -> str:
    """The options with which Pyxis, Slurm's container plugin, runs a step in the image."""
    mounts = "".join(f",{folder}:{folder}:ro" for folder in service.local_folders)
    image = shlex.quote(request.image_of(service))
    return (
        f" --container-image={image} "
        f'--container-mounts="$HOME/.cache:{CACHE},$front:$front"{shlex.quote(mounts) * bool(mounts)}'
    )
