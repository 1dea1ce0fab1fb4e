"""DeepSeek-V4.1 on two 3090s on the bundled engine."""

import pytest

FLAGSHIP = "deepseek-v4.1-flash/3090-tp2-hybrid"


@pytest.mark.parametrize("variant", ["", ":dspark"])
def test_the_whole_model_fits_two_cards_and_its_engram_table_is_in_ram(cli, variant):
    fit = cli("fit", FLAGSHIP + variant, "--format", "json").json
    assert (fit["fits"], fit["unknown"]) == (True, [])
    assert 18 < fit["peak_vram_gib"] < 23
    assert fit["ram"]["engram_table_gib"] == pytest.approx(188.8, abs=0.1)


def test_a_rank_holds_more_than_half_of_the_dense_weights(cli):
    def weights(ranks):
        return cli("fit", FLAGSHIP, "--set", f"args.tp-size={ranks}", "--format", "json").json["gpus"][0]["weights_gib"]

    # Each rank has all of: the position tables, Engram's projections, and in 40 layers the first projections, the
    # router and the streams' mixing. These are the MiB that SGLang allocates for them.
    on_every_rank = (1024 + 300 + 40 * (8.75 + 3.75 + 3.75) + 8 * 5) / 1024
    assert 2 * weights(2) - weights(1) == pytest.approx(on_every_rank, rel=0.02)
