"""Triton kernels for experts that lie in slots.

A block is (slot, start, count): the pairs order[start : start + count] all chose the expert in that slot. A row of
`table` describes a fragment: its first channel, its size, and the byte offsets of gate's, up's and down's four parts.
"""

import triton
import triton.language as tl

from lsg_engine.spec import ACTIVATION_KINDS

TABLE_WIDTH = tl.constexpr(14)
_GATE, _UP, _DOWN = tl.constexpr(2), tl.constexpr(6), tl.constexpr(10)
_SILU, _GELU, _GELU_TANH, _SWIGLU_OAI, _SILU_THEN_CLAMP, _ = map(tl.constexpr, range(len(ACTIVATION_KINDS)))


@triton.jit
def _part(expert: tl.tensor, offsets: tl.tensor, index: tl.constexpr) -> tl.tensor:
    return expert + tl.multiple_of(tl.load(offsets + index), 64)


@triton.jit
def _finish(
    sums: tl.tensor,
    expert: tl.tensor,
    offsets: tl.tensor,
    rows: tl.tensor,
    height: tl.tensor,
    GLOBAL_SCALE: tl.constexpr,
    BIAS: tl.constexpr,
) -> tl.tensor:
    if GLOBAL_SCALE:
        sums *= tl.load(_part(expert, offsets, 2).to(tl.pointer_type(tl.float32)))
    if BIAS:
        bias = _part(expert, offsets, 3).to(tl.pointer_type(tl.float32))
        sums += tl.load(bias + rows, mask=rows < height, other=0)[:, None]
    return sums


@triton.jit
def _activate(gate: tl.tensor, up: tl.tensor, alpha: tl.tensor, limit: tl.tensor, KIND: tl.constexpr) -> tl.tensor:
    clamped_up = tl.minimum(tl.maximum(up, -limit), limit)
    clamped_gate = tl.minimum(gate, limit)
    if KIND == _SILU:
        out = gate * tl.sigmoid(gate) * up
    elif KIND == _GELU:
        out = 0.5 * gate * (1 + tl.erf(gate * 0.70710678)) * up
    elif KIND == _GELU_TANH:
        out = gate * tl.sigmoid(1.59576912 * (gate + 0.044715 * gate * gate * gate)) * up
    elif KIND == _SWIGLU_OAI:
        out = clamped_gate * tl.sigmoid(alpha * clamped_gate) * (clamped_up + 1)
    elif KIND == _SILU_THEN_CLAMP:
        out = tl.minimum(gate * tl.sigmoid(gate), limit) * clamped_up
    else:
        out = clamped_gate * tl.sigmoid(clamped_gate) * clamped_up
    return out


@triton.jit(do_not_specialize=["top_k"], do_not_specialize_on_alignment=["blocks", "order"])
def gate_and_up(
    x: tl.tensor,
    inner: tl.tensor,
    slots: tl.tensor,
    table: tl.tensor,
    blocks: tl.tensor,
    order: tl.tensor,
    top_k: tl.tensor,
    alpha: tl.tensor,
    limit: tl.tensor,
    KIND: tl.constexpr,
    DECODE: tl.constexpr,
    BLOCKS: tl.constexpr,
    GLOBAL_SCALE: tl.constexpr,
    BIAS: tl.constexpr,
    SLOT_BYTES: tl.constexpr,
    HIDDEN: tl.constexpr,
    INNER: tl.constexpr,
    ALIGN: tl.constexpr,
    PAIRS: tl.constexpr,
    ROWS: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    block = blocks + 3 * tl.program_id(1)
    expert = slots + tl.load(block).to(tl.int64) * SLOT_BYTES
    start, count = tl.load(block + 1), tl.load(block + 2)
    fragment = table + TABLE_WIDTH * tl.program_id(2)
    first, size = tl.multiple_of(tl.load(fragment), ALIGN), tl.multiple_of(tl.load(fragment + 1), ALIGN)
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    gate_codes, gate_scales = _part(expert, fragment + _GATE, 0), _part(expert, fragment + _GATE, 1)
    up_codes, up_scales = _part(expert, fragment + _UP, 0), _part(expert, fragment + _UP, 1)
    for done in range(0, count, PAIRS):
        at = done + tl.arange(0, PAIRS)
        tokens = (tl.load(order + start + at, mask=at < count, other=0) // top_k).to(tl.int64)
        gate, up = tl.zeros((ROWS, PAIRS), tl.float32), tl.zeros((ROWS, PAIRS), tl.float32)
        for col in range(0, HIDDEN, WIDTH):
            cols = col + tl.arange(0, WIDTH)
            inside = (at[None, :] < count) & (cols[:, None] < HIDDEN)
            values = tl.load(x + tokens[None, :] * HIDDEN + cols[:, None], mask=inside, other=0)
            gate = tl.dot(
                DECODE(gate_codes, gate_scales, rows, col, size, HIDDEN, WIDTH, BLOCKS).to(values.dtype), values, gate
            )
            up = tl.dot(
                DECODE(up_codes, up_scales, rows, col, size, HIDDEN, WIDTH, BLOCKS).to(values.dtype), values, up
            )
        gate = _finish(gate, expert, fragment + _GATE, rows, size, GLOBAL_SCALE, BIAS)
        up = _finish(up, expert, fragment + _UP, rows, size, GLOBAL_SCALE, BIAS)
        to = inner + (start + at).to(tl.int64)[None, :] * INNER + first + rows[:, None]
        tl.store(to, _activate(gate, up, alpha, limit, KIND), mask=(at[None, :] < count) & (rows[:, None] < size))


@triton.jit(do_not_specialize_on_alignment=["blocks", "order", "weights"])
def down(
    inner: tl.tensor,
    pair_out: tl.tensor,
    slots: tl.tensor,
    table: tl.tensor,
    blocks: tl.tensor,
    order: tl.tensor,
    weights: tl.tensor,
    FRAGMENTS: tl.constexpr,
    DECODE: tl.constexpr,
    BLOCKS: tl.constexpr,
    GLOBAL_SCALE: tl.constexpr,
    BIAS: tl.constexpr,
    SLOT_BYTES: tl.constexpr,
    HIDDEN: tl.constexpr,
    INNER: tl.constexpr,
    ALIGN: tl.constexpr,
    PAIRS: tl.constexpr,
    ROWS: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    block = blocks + 3 * tl.program_id(1)
    expert = slots + tl.load(block).to(tl.int64) * SLOT_BYTES
    start, count = tl.load(block + 1), tl.load(block + 2)
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    for done in range(0, count, PAIRS):
        at = done + tl.arange(0, PAIRS)
        sums = tl.zeros((ROWS, PAIRS), tl.float32)
        for index in range(FRAGMENTS):
            fragment = table + TABLE_WIDTH * index
            first, size = tl.multiple_of(tl.load(fragment), ALIGN), tl.multiple_of(tl.load(fragment + 1), ALIGN)
            codes, scales = _part(expert, fragment + _DOWN, 0), _part(expert, fragment + _DOWN, 1)
            source = inner + (start + at).to(tl.int64)[None, :] * INNER + first
            for col in range(0, size, WIDTH):
                cols = col + tl.arange(0, WIDTH)
                values = tl.load(source + cols[:, None], mask=(at[None, :] < count) & (cols[:, None] < size), other=0)
                sums = tl.dot(
                    DECODE(codes, scales, rows, col, HIDDEN, size, WIDTH, BLOCKS).to(values.dtype), values, sums
                )
        # The first fragment has the bias, and every fragment the same global scale.
        sums = _finish(sums, expert, table + _DOWN, rows, HIDDEN, GLOBAL_SCALE, BIAS)
        pairs = tl.load(order + start + at, mask=at < count, other=0)
        to = pair_out + pairs.to(tl.int64)[None, :] * HIDDEN + rows[:, None]
        tl.store(to, sums * tl.load(weights + pairs)[None, :], mask=(at[None, :] < count) & (rows[:, None] < HIDDEN))


@triton.jit
def make_blocks(places: tl.tensor, starts: tl.tensor, blocks: tl.tensor) -> None:
    """From (expert, slot) in pinned memory. A copy would queue on the link behind the weights; this read does not."""
    index = tl.program_id(0)
    expert = tl.load(places + 2 * index)
    start = tl.load(starts + expert)
    tl.store(blocks + 3 * index, tl.load(places + 2 * index + 1))
    tl.store(blocks + 3 * index + 1, start)
    tl.store(blocks + 3 * index + 2, tl.load(starts + expert + 1) - start)
