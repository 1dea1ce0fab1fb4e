"""Each family's GGUF, as llama.cpp's converter writes it."""

import pytest

from lsgctl.fit import fit, shape_of
from lsgctl.fit.kv_cache import cache_of
from lsgctl.lint import lint
from lsgctl.new import Wishes, new_recipe
from lsgctl.recipe import Overrides, load

pytestmark = pytest.mark.slow


def test_each_gguf_is_sized_like_the_checkpoint_that_it_was_made_from(write):
    models = pytest.importorskip("tests.support.gguf_models")  # It needs torch and transformers.
    for model in map(models.small_model, models.FAMILIES):
        made = new_recipe(str(model.gguf), Wishes(overrides=Overrides(hardware="1x4090"))).recipe
        original = load(write(f"engine: hybrid\nmodel: {{path: {model.folder}}}\nhardware: 1x4090"))
        ours, theirs = shape_of(made), shape_of(original)
        assert lint(made) == []
        assert list(ours.moe_layers) == list(theirs.moe_layers)
        assert (ours.expert_weights, ours.top_k) == (theirs.expert_weights, theirs.top_k)
        assert cache_of(ours, 1, 2) == cache_of(theirs, 1, 2)
        assert fit(made).ram.parts["experts"] == pytest.approx(fit(original).ram.parts["experts"], rel=0.001)
