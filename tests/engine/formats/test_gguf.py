import gguf
import pytest
import torch
from lsg_engine.formats.gguf import GGUF_FORMATS
from lsg_engine.spec import ExpertSpec, ExpertWeights, Formats
from lsg_engine.store import HostStore

from tests.support.experts import random_matrix
from tests.support.gguf_blocks import random_rows


@pytest.mark.parametrize("name", GGUF_FORMATS)
def test_a_type_keeps_the_files_bytes_and_aligns_its_codes(name):
    format, rows = GGUF_FORMATS[name], random_rows(GGUF_FORMATS[name], 8, 512)
    assert (format.block_cols, format.code_bytes + format.scale_bytes) == gguf.GGML_QUANT_SIZES[format.gguf_type]
    assert format.code_bytes % 16 == 0
    matrix = format.split(rows)
    assert matrix.codes.shape == format.codes_shape(8, 512)
    assert torch.equal(format.join(matrix), rows)
    assert 0.7 < format.decode(matrix).std() < 1.4


@pytest.mark.parametrize(("parts", "sizes"), [(1, [768]), (2, [512, 256]), (4, [256, 256, 256])])
def test_each_matrix_has_its_own_type_and_stripes_keep_downs_blocks_whole(parts, sizes):
    formats = Formats(*(GGUF_FORMATS[name] for name in ("IQ2_XS", "Q4_K", "Q6_K")))
    store = HostStore(ExpertSpec(256, 768, formats), 2, (None,) * parts)
    assert [stripe.size for stripe in store.layout.stripes] == sizes
    assert store.layout.nbytes == 768 * (74 + 144 + 210)
    shapes = ((768, 256), (768, 256), (256, 768))
    written = [random_matrix(format, *shape) for format, shape in zip(formats, shapes, strict=True)]
    store.write(1, ExpertWeights(*written))
    for format, want, got in zip(formats, written, vars(store.read(1)).values(), strict=True):
        assert torch.equal(format.join(got), format.join(want))


def test_only_a_matrixs_own_columns_must_be_whole_blocks():
    wide, narrow = GGUF_FORMATS["Q4_K"], GGUF_FORMATS["Q5_0"]
    assert ExpertSpec(2048, 1408, Formats(wide, wide, narrow)).formats.name == "gguf-q4_k+gguf-q5_0"
    with pytest.raises(
        ValueError, match="gguf-q4_k experts need a positive intermediate size that is a multiple of 256"
    ):
        ExpertSpec(2048, 1408, Formats(narrow, narrow, wide))
