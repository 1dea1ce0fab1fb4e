"""A matrix's tensors as each kind of checkpoint names and packs them. SGLang and compressed-tensors do the packing."""

import torch
from lsg_engine.formats import nibbles

_AWQ_ORDER = [0, 2, 4, 6, 1, 3, 5, 7]


def plain(matrix):
    return {"weight": matrix.codes}


def fp8_blocks(matrix):
    return {"weight": matrix.codes, "weight_scale_inv": matrix.scales}


def modelopt_nvfp4(matrix):
    scales = {"weight_scale": matrix.scales, "weight_scale_2": matrix.global_scale.reshape(())}
    return {"weight": matrix.codes, **scales, "input_scale": torch.tensor(1.0)}


def deepseek_mxfp4(matrix):
    return {"weight": matrix.codes.view(torch.int8), "scale": matrix.scales.view(torch.float8_e8m0fnu)}


def compressed_mxfp4(matrix):
    return {"weight_packed": matrix.codes, "weight_scale": matrix.scales}


def compressed_int4(matrix):
    from compressed_tensors.compressors.pack_quantized.helpers import pack_to_int32

    levels = nibbles.unpack(matrix.codes).to(torch.int8) - 8
    tensors = {"weight_packed": pack_to_int32(levels, 4), "weight_scale": matrix.scales}
    if matrix.zeros is not None:
        tensors["weight_zero_point"] = pack_to_int32(matrix.zeros.to(torch.int8) - 8, 4, packed_dim=0)
    return tensors | {"weight_shape": torch.tensor(levels.shape)}


def awq(matrix):
    from sglang.srt.layers.quantization.utils import pack_cols

    def packed(values):
        return pack_cols(values.T.int().reshape(-1, 8)[:, _AWQ_ORDER].reshape(values.T.shape), 4, *values.T.shape)

    codes, zeros = nibbles.unpack(matrix.codes), _zeros(matrix)
    return {"qweight": packed(codes), "qzeros": packed(zeros), "scales": matrix.scales.T.contiguous()}


def gptq(matrix, version=1):
    from sglang.srt.layers.quantization.utils import pack_cols, pack_rows

    codes, zeros = nibbles.unpack(matrix.codes).T.int(), _zeros(matrix).T.int()
    return {
        "qweight": pack_rows(codes, 4, *codes.shape),
        "qzeros": pack_cols(zeros, 4, *zeros.shape) - (0x11111111 if version == 1 else 0),
        "scales": matrix.scales.T.contiguous(),
        "g_idx": torch.arange(len(codes), dtype=torch.int32) // (len(codes) // len(zeros)),
    }


def _zeros(matrix):
    return torch.full(matrix.scales.shape, 8) if matrix.zeros is None else matrix.zeros
