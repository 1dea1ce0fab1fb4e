"""The threads that load a store, against `HostStore.write`."""

import pytest
import torch
from lsg_engine import copier
from lsg_engine.spec import ExpertSpec
from lsg_engine.store import HostStore

from tests.support import packing
from tests.support.experts import FORMATS, random_store


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("lay_out", [torch.clone, lambda each: each.T.contiguous().T], ids=["by row", "by column"])
def test_every_part_lands_in_its_stripes_whichever_way_it_lies(name, lay_out, monkeypatch):
    monkeypatch.setattr(copier, "_MOST_BYTES_WAITING", 50_000)
    want = random_store(ExpertSpec.uniform(160, 416, FORMATS[name], has_bias=True), 3, parts=3)
    store, threads = HostStore(want.spec, 3, (None,) * 3), copier.Copier(3)
    for expert in range(3):
        for projection, matrix in vars(want.read(expert)).items():
            for part, tensor in vars(matrix).items():
                if tensor is not None:
                    tensor = tensor if tensor.dim() == 2 else tensor.reshape(-1, 1)
                    threads.write_part(store, expert, projection, part, lay_out(tensor))
    threads.wait()
    assert all(map(torch.equal, store.stripes, want.stripes))


@pytest.mark.parametrize("pack", [packing.awq, packing.gptq, packing.compressed_int4])
@pytest.mark.parametrize("projection", ["up", "down"])
def test_words_of_a_matrix_that_takes_several_threads(pack, projection):
    want = random_store(ExpertSpec.uniform(4000, 1184, FORMATS["int4-32"]), 1, parts=2)
    tensors = pack(matrix := getattr(want.read(0), projection))
    words = tensors["qweight"].T if "qweight" in tensors else tensors["weight_packed"]
    store, threads = HostStore(want.spec, 1, (None,) * 2), copier.Copier(3)
    order = copier.Packing.AWQ_CODES if pack is packing.awq else copier.Packing.NONE
    threads.write_part(store, 0, projection, "codes", words, order)
    threads.wait()
    assert torch.equal(getattr(store.read(0), projection).codes, matrix.codes)


@pytest.mark.parametrize(
    ("expert", "shape", "dtype", "cause"),
    [
        (0, (64, 32), torch.uint8, r"must be torch.uint8 \(64, 16\), not torch.uint8 \(64, 32\)"),
        (0, (64, 4), torch.float32, "not torch.float32"),
        (2, (64, 16), torch.uint8, "expert 2 is not one of the layer's 2"),
    ],
)
def test_a_tensor_that_does_not_fit_is_refused(expert, shape, dtype, cause):
    store = HostStore(ExpertSpec.uniform(32, 64, FORMATS["mxfp4"]), 2)
    with pytest.raises(ValueError, match=cause):
        copier.Copier(1).write_part(store, expert, "up", "codes", torch.zeros(shape, dtype=dtype))
