"""The engine's reader of a checkpoint's files, against SGLang's."""

import os

import pytest
import torch
from safetensors import SafetensorError
from safetensors.torch import save_file


@pytest.fixture
def files(tmp_path):
    for number in range(3):
        tensors = {f"{name}{number}": torch.randn(size) for name, size in (("b", 3_000_001), ("a", 5), ("c", 0))}
        save_file(tensors, tmp_path / f"{number}.safetensors")
    return [str(tmp_path / f"{number}.safetensors") for number in (2, 0, 1)]


def test_the_tensors_come_as_from_sglangs_reader(files):
    from lsg_engine.adapter import read_ahead
    from sglang.srt.model_loader.weight_utils import buffered_multi_thread_safetensors_weights_iterator as stock

    for (name, tensor), (own_name, own) in zip(stock(files, 2), list(read_ahead.tensors(files)), strict=True):
        assert (own_name, torch.equal(own, tensor)) == (name, True)


@pytest.mark.parametrize(
    ("spare", "options", "is_stock"),
    [(1 << 30, {"prefetch_num_threads": 4}, False), (1 << 20, {}, True), (1 << 30, {"disable_mmap": True}, True)],
)
def test_sglangs_reader_stays_if_the_cache_is_small_or_the_user_tuned_it(
    files, hooks, session, spare, options, is_stock
):
    session._loaders.append(None)
    session.ram.available += spare - session.ram.spare
    reader = hooks.read_files(lambda *_, **__: "stock", files, 8, **options)
    session._loaders.clear()
    assert (reader == "stock") == is_stock


def test_a_file_that_is_cut_short_is_an_error(files):
    from lsg_engine.adapter import read_ahead

    os.truncate(files[1], 9 << 20)
    with pytest.raises(SafetensorError, match="incomplete"):
        list(read_ahead.tensors(files))
