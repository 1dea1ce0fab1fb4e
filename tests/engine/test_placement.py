"""Described topologies, since our machines have one NUMA node."""

import pytest
from lsg_engine.placement import plan
from lsg_engine.topology import Core, Topology, available_memory

FOUR_NODES = Topology(tuple(Core((cpu, cpu + 16), cpu // 4) for cpu in range(16)), (0, 1, 2, 3))


def cpus(placement):
    return {cpu for seat in placement.seats for cpu in seat.cpus}


@pytest.mark.parametrize(("interleave", "nodes"), [(True, (0, 1, 2, 3)), (False, (1,))])
def test_ranks_share_the_cores_without_overlap(interleave, nodes):
    ranks = [plan(interleave=interleave, rank=rank, ranks=4, topology=FOUR_NODES) for rank in range(4)]
    assert sorted(cpu for each in ranks for cpu in cpus(each)) == list(range(16))
    assert ranks[1].nodes == nodes
    assert {seat.node for seat in ranks[1].seats} == set(nodes)


def test_a_node_binding_keeps_a_worker_on_its_node():
    for seat in plan(8, "NUMA_NODE", topology=FOUR_NODES).seats:
        assert {cpu % 16 // 4 for cpu in seat.cpus} == {seat.node}


def test_siblings_come_last_and_too_many_threads_warn():
    assert cpus(plan(16, topology=FOUR_NODES)) == set(range(16))
    assert "more than this rank's 32 CPUs" in plan(33, topology=FOUR_NODES).warnings[0]


@pytest.mark.parametrize(
    ("policy", "nodes"),
    [("default", (0, 1, 2, 3)), ("bind:1-2", (1, 2)), ("prefer:3", (3,)), ("interleave=static:0,2", (0, 2))],
)
def test_a_memory_policy_of_the_users_limits_the_nodes(tmp_path, policy, nodes):
    (tmp_path / "sys/devices/system/node").mkdir(parents=True)
    (tmp_path / "sys/devices/system/node/has_memory").write_text("0-3")
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/numa_maps").write_text(f"00400000 {policy} file=/opt/a:1/python mapped=1 N0=1\n")
    assert Topology.detect(tmp_path).memory_nodes == nodes


def test_affinity_and_cgroup_limits(tmp_path):
    files = {
        "sys/devices/system/node/node0/cpulist": "0-3",
        "sys/devices/system/node/node1/cpulist": "4-7",
        "sys/devices/system/node/has_memory": "0-1",
        "proc/self/cgroup": "0::/pod/container",
        "proc/meminfo": "MemAvailable: 1000 kB",
        "sys/fs/cgroup/pod/cpu.max": "200000 100000",
        "sys/fs/cgroup/pod/memory.max": "5000",
        "sys/fs/cgroup/pod/memory.stat": "anon 1000",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    placement = plan(topology=Topology.detect(tmp_path, allowed={2, 3, 4, 5}))
    assert (cpus(placement), placement.nodes) == ({2, 4}, (0, 1))
    assert available_memory(tmp_path) == 4000
