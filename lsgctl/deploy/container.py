"""A server as a container: what `docker run` and Compose both say."""

from typing import NamedTuple

from lsgctl import cluster
from lsgctl.deploy.service import Request, Service, argv_reading_secrets, plain_env, secret_name
from lsgctl.recipe import Recipe, Secret

PYTHON = "python3"
CACHE = "/root/.cache"
CACHE_VOLUME = "sglang-cache"
SECRETS = "/run/secrets"


class Container(NamedTuple):
    service: Service
    image: str
    argv: list[str]
    env: dict[str, str]
    published: str | None  # HOST:PORT:PORT; None on the host's own network.
    capabilities: list[str]
    devices: list[str]

    @property
    def gpu_count(self) -> int | str:
        """Indices in CUDA_VISIBLE_DEVICES are the host's, so then the container has to see every GPU."""
        return (
            0
            if self.service.is_amd
            else "all"
            if "CUDA_VISIBLE_DEVICES" in self.env and self.service.gpus
            else self.service.gpus
        )


def shares_host_network(recipe: Recipe, role: str | None) -> bool:
    """Ranks and roles on other machines connect back on ports of their own choosing."""
    return bool(role) or cluster.nodes_of(recipe) > 1


def container_of(request: Request, service: Service, host_network: bool, secrets_are_files: bool) -> Container:
    def place(secret: Secret) -> str | None:
        return f"{SECRETS}/{secret_name(secret)}" if secrets_are_files or secret.kind == "file" else None

    host = cluster.listen_address(request.recipe).replace("localhost", "127.0.0.1")
    published = None if host_network else f"{f'[{host}]' if ':' in host else host}:{service.port}:{service.port}"
    capabilities = ["IPC_LOCK", "SYS_NICE"] if service.keeps_experts_in_ram else ["IPC_LOCK"] * host_network
    devices = ["/dev/kfd", "/dev/dri"] if service.is_amd and service.gpus else []
    argv = argv_reading_secrets(service.launch, place)
    return Container(
        service, request.image_of(service), argv, plain_env(service.launch), published, capabilities, devices
    )
