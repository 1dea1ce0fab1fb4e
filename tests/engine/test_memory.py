import psutil
from lsg_engine import memory


def test_populating_takes_the_ram_and_keeps_what_was_written():
    allocations = [memory.allocate(size, None) for size in (150 << 20, 5000)]
    allocations[0][12345] = 7
    before = psutil.Process().memory_info().rss
    memory.populate(allocations, threads=3)
    assert psutil.Process().memory_info().rss - before > 140 << 20
    assert [each.nonzero().tolist() for each in allocations] == [[[12345]], []]
