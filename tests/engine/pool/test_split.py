"""The planner's choice between the link and the CPU, at the rates of hosts that we do not have."""

import ctypes

import pytest
from lsg_engine.build import build_library, load_library

pytestmark = pytest.mark.fast

SHIM = """
#include "pool/native/planner.hpp"
extern "C" __attribute__((visibility("default")))
int fetched(const int* pairs, int count, double link_ns, double cpu_ns, double cpu_ns_a_token, double gain,
            double link_alone_ns) {
  std::vector<lsg::Miss> misses;
  for (int i = 0; i < count; ++i)
    misses.push_back({i, pairs[i], 0, float(gain), true, 1, cpu_ns + cpu_ns_a_token * pairs[i]});
  lsg::sort_for_link(misses);
  return lsg::fetches_by_cost(misses, {link_alone_ns, link_ns, 0, 1, 1, 0, 0.6 * link_ns, 8});
}

// A prompt misses all of a layer's 100 experts, on a host whose link has only ever worked alone.
extern "C" __attribute__((visibility("default"))) int on_cpu_at_first(double link_ns, double cpu_ns) {
  using namespace lsg;
  constexpr int kBytes = 2'500'000;
  static Report report;
  static StepPlan plan;
  Planner planner({0, 0, 0, {32, 0.4, 5, 1.5, 0.6}});
  for (int copy = 0; copy < 100; ++copy) planner.rates.link_ns_a_byte.measured(link_ns / kBytes);
  PlannedLayer layer{Residency(100, 0), kBytes, 2048, {}, false};
  layer.cpu_curve.ns.fill(cpu_ns);
  report.request = {0, 128, 8, 1, 1, 1, 1, 1, 1, 0, 1, 100, 8};
  report.needs_plan = 1;
  std::fill_n(report.uses, 100, Use{8, -1, 1, 0});
  planner.plan(layer, nullptr, report, {}, plan);
  return planner.outcome.cpu_experts;
}
"""


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    (source := tmp_path_factory.mktemp("split") / "shim.cpp").write_text(SHIM)
    return load_library(
        build_library("split", [source]),
        fetched=(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, *[ctypes.c_double] * 5),
        on_cpu_at_first=(ctypes.c_int, ctypes.c_double, ctypes.c_double),
    )


@pytest.fixture
def fetched(shim):
    def count(pairs, link_us, cpu_us, cpu_us_a_token=0, gain=0, link_alone_us=None):
        array = (ctypes.c_int * len(pairs))(*pairs)
        return shim.fetched(
            array, len(pairs), link_us * 1e3, cpu_us * 1e3, cpu_us_a_token * 1e3, gain, (link_alone_us or link_us) * 1e3
        )

    return count


@pytest.mark.parametrize(
    ("link_us", "cpu_us", "expected"), [(400, 200, 2), (400, 30, 0), (200, 200, 3), (200, 2000, 6)]
)
def test_six_misses_are_shared_so_that_both_sides_end_together(fetched, link_us, cpu_us, expected):
    assert fetched([1] * 6, link_us, cpu_us) == expected


def test_in_a_prompt_the_cpu_takes_the_experts_with_few_tokens(fetched):
    assert fetched([1, 60, 2, 1, 80, 1, 40], link_us=400, cpu_us=150, cpu_us_a_token=40) == 3


def test_an_expert_that_deserves_a_slot_is_fetched_unless_the_cpu_is_far_faster(fetched):
    assert fetched([1], link_us=200, cpu_us=130) == 0
    assert fetched([1], link_us=200, cpu_us=130, gain=1) == 1
    assert fetched([1], link_us=200, cpu_us=30, gain=1) == 0


def test_the_cpu_stays_out_of_a_prompt_if_it_would_slow_the_link_by_more_than_it_takes_over(fetched):
    assert fetched([60] * 10, link_us=70, cpu_us=250, link_alone_us=65) == 8
    assert fetched([60] * 10, link_us=70, cpu_us=250, link_alone_us=50) == 10


@pytest.mark.parametrize(("link_us", "cpu_us", "expected"), [(50, 200, 20), (100, 200, 33), (200, 200, 50)])
def test_a_weak_cpu_takes_its_share_of_the_very_first_prompt(shim, link_us, cpu_us, expected):
    assert shim.on_cpu_at_first(link_us * 1e3, cpu_us * 1e3) == pytest.approx(expected, abs=1)
