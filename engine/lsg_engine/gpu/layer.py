"""A layer's step on the GPU: one native call, which launches kernels and waits for nothing."""

import math
from collections.abc import Mapping

import torch

from lsg_engine.cpu import CpuExperts
from lsg_engine.gpu import library as native
from lsg_engine.gpu.device import Gpu
from lsg_engine.layout import MatrixLayout, StripeLayout
from lsg_engine.pool import Pool, Slots
from lsg_engine.pool.library import Request
from lsg_engine.pool.router import Router
from lsg_engine.pool.rules import Rows, Rules
from lsg_engine.pool.stripes import stripes_of
from lsg_engine.store import HostStore


class GpuLayer:
    def __init__(self, gpu: Gpu, pool: Pool, cpu: CpuExperts[HostStore], slots: Slots, pinned: bool = True) -> None:
        """The rules of a layer that is not `pinned` must allow no fetch."""
        self.store = store = cpu.store
        self.pinned = pinned
        self._gpu = gpu
        self._native, matrices = native.step_library(gpu.compiler, store.layout)
        self._buffer = gpu.stream_buffer(store.layout.nbytes, store.experts)
        buffer = native.StreamBuffer()
        if self._buffer is not None:
            buffer = native.StreamBuffer(memory=self._buffer.data_ptr(), half_bytes=len(self._buffer) // 2)
        self._places = min(buffer.half_bytes // store.layout.nbytes, store.experts)
        self._next: GpuLayer | None = None
        self._previous: GpuLayer | None = None
        self._after_gap: GpuLayer | None = None
        self._routers: Mapping[HostStore, Router] = {}
        self._most_foreseen = pool.mailbox.map.max_foreseen_tokens
        self._device = native.Device(
            mailbox=gpu.pin(pool.mailbox.memory),
            state=gpu.state.data_ptr(),
            streams=gpu.streams,
            patience_ns=int(gpu.patience.kernel_seconds * 1e9),
            follows_pulse=bool(store.cache) and not gpu.patience.has_watchdog,
        )
        self._layer = native.Layer(
            experts=store.experts,
            slots=slots.experts,
            expert_bytes=store.layout.nbytes,
            slot_memory=slots.memory.data_ptr(),
            buffer=buffer,
            slot_table=slots.table.data_ptr(),
            sources=stripes_of(store, gpu.pin if pinned else lambda _: 0),
            parts=(native.StripeParts * len(store.stripes))(*map(_stripe_parts, store.layout.stripes)),
            alpha=store.spec.activation.alpha,
            limit=store.spec.activation.limit,
            **matrices,
        )
        gpu.synchronize()  # The table must be cleared before a fill, on another stream, can write to it.
        self._index = pool.add_layer(cpu, slots, staged=not pinned)

    def precede(self, following: "GpuLayer") -> None:
        """Lets a prompt's step copy experts ahead for the layer that was added next, whatever its experts' size."""
        ours, theirs = self.store, following.store
        # This layer's plan and kernels do the copying, and they know only its own numbers of experts and of stripes.
        alike = (ours.experts, len(ours.stripes)) == (theirs.experts, len(theirs.stripes))
        # A cache may give a row to another expert while the copy still reads that row.
        if alike and following.pinned and following._buffer is self._buffer and not theirs.cache:
            self._next, following._previous = following, self

    def leave_gap_for(self, following: "GpuLayer", routers: Mapping[HostStore, Router]) -> None:
        """Lets a decode step's gap fill that layer's slots. Every pass through this layer must go on to that one."""
        can_gain = following.pinned and 0 < following._layer.slots < following.store.experts
        if can_gain and len(following.store.stripes) == len(self.store.stripes):
            self._after_gap, self._routers = following, routers

    def step(self, x: torch.Tensor, ids: torch.Tensor, weights: torch.Tensor, rules: Rules, rows: Rows) -> torch.Tensor:
        self._note_capture()
        request, pairs = self._request(rules, len(x), ids.shape[1], rows.per_request), ids.numel()
        x = x.clone() if x.data_ptr() % 16 else x
        most_blocks = min(pairs, self.store.experts) + pairs // request.block_pairs
        # torch may reuse these tensors after this call. That is safe, since the step ends on the caller's stream.
        tensors = {
            "x": x,
            "ids": ids,
            "weights": weights,
            "out": torch.empty_like(x),
            "order": torch.empty_like(ids),
            "hit_blocks": x.new_empty(most_blocks * native.BLOCK_BYTES, dtype=torch.uint8),
            "wave_blocks": x.new_empty(most_blocks * native.BLOCK_BYTES, dtype=torch.uint8),
            "inner": x.new_empty((pairs, self.store.spec.intermediate)),
            "pair_out": x.new_empty((pairs, self.store.spec.hidden)),
        }
        addresses = {name: tensor.data_ptr() for name, tensor in tensors.items()}
        batch = native.Batch(**addresses, real_rows=_address(rows.real), first_row=rows.first)
        self._device.pauses = self._gpu.patience.pauses(pairs) if rules.cpu_may_help else 0
        following, router = self._next if request.look_ahead else None, None
        if rules.uses_gap and (following := self._after_gap):
            request.gap_before = following._index
            if (found := self._routers.get(following.store)) and self._can_read(found, x):
                router, request.foresees = _native_router(found, x), True
        layers = self._layer, following and following._layer
        self._gpu.check(self._native.lsg_gpu_step(self._gpu.stream, self._device, *layers, router, request, batch))
        return tensors["out"]

    def _can_read(self, router: Router, x: torch.Tensor) -> bool:
        return len(x) <= self._most_foreseen and router.weight.shape[1] == x.shape[1]

    def _note_capture(self) -> None:
        """Stops copying ahead for a layer where a graph begins, since a replay would not wait for the copy."""
        capturing = self._gpu.capturing
        if capturing and self._previous and self._gpu.just_captured is not self._previous:
            self._previous._next = None
        self._gpu.just_captured = self if capturing else None

    def _request(self, rules: Rules, tokens: int, top_k: int, rows_per_request: int) -> Request:
        request, experts = rules.request(self._index, tokens, top_k, rows_per_request), self.store.experts
        request.block_pairs = self._native.lsg_gpu_block_pairs(tokens, top_k, experts)
        if not rules.may_stream:
            request.waves = rules.use_slots
            return request
        # A prompt's first wave may hold experts that were copied ahead and that no token chose.
        most_streamed = experts if rules.prompt else min(tokens * top_k, experts)
        request.wave_places, request.waves = self._places, math.ceil(most_streamed / self._places)
        # A graph must end on the stream that it began on, and a prefill graph may end after any layer.
        if rules.prompt and self._next and not self._gpu.capturing:
            request.look_ahead = self._next._places
        return request


def _address(tensor: torch.Tensor | None) -> int | None:
    return None if tensor is None else tensor.data_ptr()


def _native_router(router: Router, x: torch.Tensor) -> native.Router:
    tensors = router.weight, router.scale, router.bias, router.choice_bias, router.rows(x)
    return native.Router(native.Router.TYPES.index(router.weight.dtype), len(router.weight), *map(_address, tensors))


def _stripe_parts(stripe: StripeLayout) -> native.StripeParts:
    def offsets(matrix: MatrixLayout | None) -> native.MatrixParts:
        parts = matrix.parts if matrix else ()
        return native.MatrixParts(*(stripe.slot_offset + part.offset if part else 0 for part in parts))

    return native.StripeParts(
        first=stripe.start,
        size=stripe.size,
        gate=offsets(stripe.gate),
        up=offsets(stripe.up),
        down=offsets(stripe.down),
    )
