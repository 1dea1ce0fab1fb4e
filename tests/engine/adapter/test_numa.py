"""SGLang's own NUMA binding, on a described host of 8 nodes of 12 cores whose GPUs sit on nodes 2 and 5."""

import multiprocessing.spawn
import os
from types import SimpleNamespace
from unittest import mock

import pytest
from lsg_engine import placement, plugin
from lsg_engine.topology import Core, Topology

EVERY_CPU = set(range(96))


def cpus_of(node):
    return set(range(12 * node, 12 * node + 12))


@pytest.fixture
def plan_of_rank(monkeypatch):
    """Starts a rank as SGLang would, with the plugin loaded, and returns where its workers and experts go."""
    from lsg_engine.adapter import seams, server
    from lsg_engine.adapter.session import Rank
    from sglang.srt.runtime_context import get_context
    from sglang.srt.utils import numa_utils

    monkeypatch.setattr(seams.HookRegistry, "register", lambda *_: None)
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda: "spawn")
    monkeypatch.setattr(numa_utils, "_is_numa_available", lambda: True)
    monkeypatch.setattr(numa_utils, "_query_numa_node_for_gpu", lambda gpu: [(2, 5)[gpu]])
    monkeypatch.setattr(numa_utils, "_node_cpus", cpus_of)
    monkeypatch.setattr(numa_utils, "_numactl_cpu_mem_args", lambda node, _: f"--cpunodebind={node}")
    monkeypatch.setattr(numa_utils, "_probe_numactl_args", lambda arguments: (arguments, None))

    def plan(rank, ranks, numa_node=None, started_on=EVERY_CPU):
        plugin.register()
        arguments = SimpleNamespace(numa_node=numa_node)
        with (
            numa_utils.configure_subprocess(arguments, rank),
            open(multiprocessing.spawn.get_executable(), "rb") as run,
        ):
            node = run.read(200).partition(b"numactl --cpunodebind=")[2][:1]
        inherited = cpus_of(int(node)) if node else started_on
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: inherited)
        cores = server.cores_of(Rank(rank, ranks, rank, ranks), arguments, inherited)
        topology = Topology(tuple(Core((cpu,), cpu // 12) for cpu in sorted(cores.allowed)), tuple(range(8)))
        found = placement.plan(rank=cores.position, ranks=cores.sharers, topology=topology)
        return {seat.cpus[0] for seat in found.seats}, found.nodes

    with (
        get_context().override_server_args(device="cpu"),
        mock.patch.dict(os.environ, LSG_ENGINE="hybrid", LK_MOE_HYBRID_ENABLED="1"),
    ):
        yield plan


def test_one_rank_gets_every_core_and_node(plan_of_rank):
    assert plan_of_rank(0, 1) == (EVERY_CPU, tuple(range(8)))


def test_two_ranks_share_them(plan_of_rank):
    (first, nodes), (second, _) = plan_of_rank(0, 2), plan_of_rank(1, 2)
    assert (len(first), first | second, nodes) == (48, EVERY_CPU, tuple(range(8)))


def test_a_server_that_was_started_on_some_cores_stays_there(plan_of_rank):
    assert plan_of_rank(0, 1, started_on=cpus_of(3) | cpus_of(4)) == (cpus_of(3) | cpus_of(4), (3, 4))


def test_each_rank_gets_all_of_the_node_that_the_user_gave_it(plan_of_rank):
    assert [plan_of_rank(rank, 2, numa_node=[1, 6]) for rank in (0, 1)] == [(cpus_of(1), (1,)), (cpus_of(6), (6,))]


def test_ranks_that_were_given_one_node_share_it(plan_of_rank):
    (first, _), (second, _) = (plan_of_rank(rank, 2, numa_node=[1, 1]) for rank in (0, 1))
    assert (len(first), first | second) == (6, cpus_of(1))


def test_the_automatic_binding_holds_if_the_user_asks_for_it(plan_of_rank):
    os.environ["SGLANG_AUTO_NUMA_BIND"] = "1"
    assert plan_of_rank(1, 2) == (cpus_of(5), (5,))
