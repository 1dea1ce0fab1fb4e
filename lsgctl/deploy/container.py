"""A server as a container: the part that the Docker and Compose exports share."""

from typing import NamedTuple

from lsgctl import cluster
from lsgctl.deploy.service import Request, Service, argv_reading_secrets, plain_env, secret_name
from lsgctl.recipe import Recipe, Secret

PYTHON = "python3"
CACHE = "/root/.cache"
CACHE_VOLUME = "sglang-cache"
SECRETS = "/run/secrets"


class Container(NamedTuple):
    """What a container of one service needs."""

    service: Service
    image: str
    argv: list[str]
    env: dict[str, str]
    published: str | None  # HOST:PORT:PORT; None on the host's own network.
    capabilities: list[str]
    devices: list[str]

    @property
    def gpu_count(self) -> int | str:
        """How many NVIDIA GPUs to ask for. AMD's are passed as devices instead."""
        if self.service.is_amd or not self.service.gpus:
            return 0
        # The indices in CUDA_VISIBLE_DEVICES count the host's GPUs, so the container has to see them all.
        return "all" if "CUDA_VISIBLE_DEVICES" in self.env else self.service.gpus


def shares_host_network(recipe: Recipe, role: str | None) -> bool:
    """Whether the container needs the host's network.

    Other nodes and roles connect to ports that SGLang chooses at start, so those cannot be published beforehand.
    """
    return bool(role) or cluster.nodes_of(recipe) > 1


def container_of(request: Request, service: Service, host_network: bool, secrets_are_files: bool) -> Container:
    """The container of a service. With `secrets_are_files`, even a secret from a variable is read from a file."""

    def place(secret: Secret) -> str | None:
        return f"{SECRETS}/{secret_name(secret)}" if secrets_are_files or secret.kind == "file" else None

    host = cluster.listen_address(request.recipe).replace("localhost", "127.0.0.1")
    published = None if host_network else f"{f'[{host}]' if ':' in host else host}:{service.port}:{service.port}"
    capabilities = ["IPC_LOCK"] if service.keeps_experts_in_ram or host_network else []  # To pin memory.
    if service.keeps_experts_in_ram:
        capabilities.append("SYS_NICE")  # To place memory on NUMA nodes.
    devices = ["/dev/kfd", "/dev/dri"] if service.is_amd and service.gpus else []
    argv = argv_reading_secrets(service.launch, place)
    return Container(
        service, request.image_of(service), argv, plain_env(service.launch), published, capabilities, devices
    )
