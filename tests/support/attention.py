"""The CPU's attention back end over one layer of SGLang's KV pool, whose slots are handed out in a random order."""

from collections import defaultdict
from types import SimpleNamespace

import torch

SLOTS, REQUESTS = 2400, 3


class Pool:
    def __init__(self, workers, heads=4, kv_heads=2, sizes=(64, 64), dtype=torch.bfloat16, scaling=0.2, **options):
        from lsg_cpu.attention import WorkersAttention
        from sglang.srt.layers.radix_attention import RadixAttention
        from sglang.srt.mem_cache.memory_pool import MHATokenToKVPool

        self.sizes, self.dtype, self.kernels = sizes, dtype, 0
        self.layer = RadixAttention(heads, sizes[0], scaling, kv_heads, 0, v_head_dim=sizes[1], **options)
        self.table = (1 + torch.randperm(SLOTS, dtype=torch.int32)).view(REQUESTS, -1)
        self.history, self._lengths = defaultdict(list), [0] * REQUESTS
        pool = MHATokenToKVPool(SLOTS, 1, dtype, kv_heads, sizes[0], 1, "cpu", False, v_head_dim=sizes[1])
        pools = {"token_to_kv_pool": pool, "req_to_token_pool": SimpleNamespace(req_to_token=self.table)}
        self.backend = WorkersAttention(workers, SimpleNamespace(device="cpu", runner_ids=None, **pools))
        native = self.backend._native

        def counted(*arguments):
            self.kernels += 1
            return native(*arguments)

        self.backend._native = counted

    def batch(self, fresh, decode=False):
        """`fresh` has the number of new tokens of each request."""
        from sglang.srt.model_executor.forward_batch_info import ForwardBatch, ForwardMode

        known = torch.tensor([self._lengths[request] for request in fresh])
        positions = [self._lengths[request] + torch.arange(count) for request, count in fresh.items()]
        for request, count in fresh.items():
            self._lengths[request] += count
        batch = ForwardBatch(
            forward_mode=ForwardMode.DECODE if decode else ForwardMode.EXTEND,
            batch_size=len(fresh),
            input_ids=torch.randint(10, (sum(fresh.values()),)),
            positions=torch.cat(positions),
            req_pool_indices=torch.tensor(list(fresh)),
            seq_lens=known + torch.tensor(list(fresh.values())),
            seq_lens_sum=sum(self._lengths[request] for request in fresh),
            out_cache_loc=torch.cat(
                [self.table[request, own] for request, own in zip(fresh, positions, strict=True)]
            ).long(),
        )
        if not decode:
            batch.extend_seq_lens, batch.extend_prefix_lens = torch.tensor(list(fresh.values())).int(), known.int()
        self.backend.init_forward_metadata(batch)
        return batch
