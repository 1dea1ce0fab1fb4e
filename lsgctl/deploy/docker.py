"""A script with one `docker run`."""

import csv
import io
import shlex

from lsgctl.deploy.container import CACHE, CACHE_VOLUME, PYTHON, SECRETS, container_of, shares_host_network
from lsgctl.deploy.service import (
    ANY_ADDRESS,
    RESTARTS,
    SHARED_MEMORY_GIB,
    Request,
    health_check,
    secret_file,
    secret_name,
)


def export(request: Request) -> str:
    """The text of a shell script that starts the container."""
    on_host = shares_host_network(request.recipe, request.role)
    service = request.one_service("docker", PYTHON, None if on_host else ANY_ADDRESS)
    container = container_of(request, service, on_host, secrets_are_files=False)
    secrets = service.launch.secrets
    options = [
        ["--name", service.name],
        ["--init"],
        ["--restart", f"on-failure:{RESTARTS}"],
        ["--stop-timeout", str(request.drain_seconds)],
        ["--publish", container.published] if container.published else ["--network", "host"],
        *([["--gpus", str(container.gpu_count)]] if container.gpu_count else []),
        *(["--device", device] for device in container.devices),
        ["--shm-size", f"{SHARED_MEMORY_GIB}g"],
        ["--ulimit", "memlock=-1:-1"],
        *(["--cap-add", capability] for capability in container.capabilities),
        ["--volume", f"{CACHE_VOLUME}:{CACHE}"],
        *(_bind(folder, folder) for folder in service.local_folders),
        *(_bind(secret_file(each), f"{SECRETS}/{secret_name(each)}") for each in secrets if each.kind == "file"),
        ["--health-cmd", shlex.join(health_check(service, PYTHON, wait=False))],
        ["--health-start-period", f"{request.start_seconds}s"],
        ["--health-interval", "30s"],
        ["--health-retries", "5"],
        *(
            ["--env", name]
            for name in dict.fromkeys(["HF_TOKEN", *(each.ref for each in secrets if each.kind == "env")])
        ),
        *(["--env", f"{name}={value}"] for name, value in container.env.items()),
        ["--entrypoint", container.argv[0]],
        [container.image],
    ]
    for word in container.argv[1:]:
        if word.startswith("--"):
            options.append([])  # Each flag begins a line of the script.
        options[-1].append(word)
    lines = " \\\n  ".join(["exec docker run --detach", *map(shlex.join, options)])
    return (
        "#!/bin/sh\n# shellcheck disable=SC2016,SC1003,SC1111,SC1112 # What is "
        f"in single quotes is meant as it is.\nset -eu\n{lines}\n"
    )


def _bind(source: str, target: str) -> list[str]:
    """The option that mounts a path read-only. Docker reads it as CSV, so a comma in the path has to be quoted that
    way.
    """
    csv.writer(line := io.StringIO(), lineterminator="").writerow(
        ["type=bind", f"source={source}", f"target={target}", "readonly"]
    )
    return ["--mount", line.getvalue()]
