from statistics import median

from benchmarks.serving.decode_estimate import WITH_COPIES, ratios


def test_the_estimate_is_near_the_measured_runs_and_nearest_on_the_hosts_that_people_own():
    found = ratios()
    # The estimate leaves these copies out, so it is low, and must never promise more than was measured.
    assert all(0.55 < ratio < 1 for ratio in found.pop(WITH_COPIES))
    assert all(0.9 < median(each) < 1.4 and min(each) > 0.55 and max(each) < 2.6 for each in found.values())
    assert all(0.85 < ratio < 1.3 for ratio in found["all in VRAM, desktop cards"])
    assert all(0.6 < ratio < 1.3 for ratio in found["experts in RAM, bundled engine"])
    assert sum(map(len, found.values())) > 80
