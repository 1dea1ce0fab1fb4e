"""A Compose file: one server, or a recipe's roles and their router on one machine."""

from typing import Any

from lsgctl.deploy.container import (
    CACHE,
    CACHE_VOLUME,
    PYTHON,
    Container,
    container_of,
    shares_host_network,
)
from lsgctl.deploy.manifest_yaml import dump, tidy
from lsgctl.deploy.service import (
    ANY_ADDRESS,
    RESTARTS,
    SHARED_MEMORY_GIB,
    Request,
    Unsuitable,
    health_check,
    secret_file,
    secret_name,
)


def export(request: Request) -> str:
    """The text of a compose.yaml."""
    on_host = shares_host_network(request.recipe, request.role)
    if request.recipe.roles and not request.role:
        services = request.all_services(PYTHON, ANY_ADDRESS, lambda name, *_: name)
        if any(service.nodes > 1 for service in services):
            raise Unsuitable("Compose runs on one machine, and a role here spans several", hint="use --to k8s or slurm")
    else:
        services = [request.one_service("compose", PYTHON, None if on_host else ANY_ADDRESS)]
    described: dict[str, Any] = {}
    first_gpu = 0
    for service in services:
        own = _describe(
            request,
            container_of(request, service, on_host, secrets_are_files=True),
            first_gpu if len(services) > 1 else None,
        )
        if service is not services[-1]:
            del own["ports"]
        elif described:
            own["depends_on"] = {name: {"condition": "service_healthy"} for name in described}
        described[service.name], first_gpu = own, first_gpu + service.gpus
    secrets = {
        secret_name(each): {"environment": each.ref} if each.kind == "env" else {"file": secret_file(each)}
        for service in services
        for each in service.launch.secrets
    }
    document = {
        "name": request.name,
        "services": described,
        "volumes": {CACHE_VOLUME: {"name": CACHE_VOLUME}},
        "secrets": secrets or None,
    }
    # Compose would expand $NAME, and reads $$ as one $.
    escaped = tidy(document, lambda text: text.replace("$", "$$"))
    for own in escaped["services"].values():
        own["environment"].setdefault("HF_TOKEN", None)  # With no value, Compose takes it from the user's shell.
    return dump([escaped])


def _describe(request: Request, container: Container, first_gpu: int | None) -> dict[str, Any]:
    """One service of the file. With `first_gpu`, it shares the machine, and takes its GPUs from that index on."""
    service = container.service
    which = {"count": container.gpu_count}
    if first_gpu is not None and isinstance(container.gpu_count, int):
        which = {"device_ids": [str(first_gpu + index) for index in range(container.gpu_count)]}  # type: ignore[dict-item]
    gpus = {"resources": {"reservations": {"devices": [{"driver": "nvidia", **which, "capabilities": ["gpu"]}]}}}
    return {
        "image": container.image,
        "init": True,
        "entrypoint": container.argv[:1],
        "command": container.argv[1:],
        "environment": container.env,
        "ports": container.published and [container.published],
        "network_mode": None if container.published else "host",
        "deploy": gpus if container.gpu_count else None,
        "devices": [f"{device}:{device}" for device in container.devices],
        "shm_size": f"{SHARED_MEMORY_GIB}g",
        "ulimits": {"memlock": {"soft": -1, "hard": -1}},
        "cap_add": container.capabilities,
        "volumes": [
            f"{CACHE_VOLUME}:{CACHE}",
            *({"type": "bind", "source": each, "target": each, "read_only": True} for each in service.local_folders),
        ],
        "secrets": list(map(secret_name, service.launch.secrets)),
        "healthcheck": {
            "test": ["CMD", *health_check(service, PYTHON, wait=False)],
            "start_period": f"{request.start_seconds}s",
            "interval": "30s",
            "retries": 5,
        },
        "stop_grace_period": f"{request.drain_seconds}s",
        "restart": f"on-failure:{RESTARTS}",
    }
