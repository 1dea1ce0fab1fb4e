import os
import subprocess
import sys
from types import SimpleNamespace

import torch
from lsg_engine import placement
from lsg_engine.cpu import Workers
from lsg_engine.pool.rules import Phase
from lsg_engine.runtime import Runtime
from lsg_engine.settings import Settings

SCRIPT = """
from sglang.srt.arg_groups import cuda_graph_hook
from sglang.srt.arg_groups.overrides import resolving_view
from sglang.srt.plugins import load_plugins
from sglang.srt.server_args import prepare_server_args

load_plugins()
for flags in ([], ["--cuda-graph-max-bs-prefill", "2048"]):
    arguments = prepare_server_args(["--model-path", "dummy", *flags])
    cuda_graph_hook.parse_cuda_graph_config(arguments)
    longest = resolving_view(arguments).cuda_graph_config.prefill.max_bs
    sizes = cuda_graph_hook.generate_prefill_cuda_graph_batch_sizes(longest)
    print(max(sizes), len(sizes) < 10)
"""


def test_sglang_captures_short_prompts_only_unless_the_user_says_otherwise():
    env = os.environ | {"LSG_ENGINE": "hybrid", "LK_MOE_HYBRID_ENABLED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=env, text=True)
    assert printed.splitlines()[-2:] == ["256 True", "2048 False"]


def test_layers_that_run_outside_the_models_forward_get_a_prompts_rules():
    """With a decode step's rules, a graph on the staged path would leave its whole prompt to the CPU."""
    from lsg_engine.adapter.hooks import _watch_batches
    from sglang.srt.model_executor.forward_batch_info import ForwardMode

    runtime = Runtime(Settings(), Workers(placement.plan(1)), torch.device("cpu"))
    model = SimpleNamespace(forward=lambda *_: runtime.phase)
    _watch_batches(model, runtime)
    assert runtime.phase is Phase.PROMPT
    for mode, phase in ((ForwardMode.DECODE, Phase.DECODE), (ForwardMode.EXTEND, Phase.PROMPT)):
        assert model.forward(None, None, SimpleNamespace(forward_mode=mode)) is phase
        assert runtime.phase is Phase.PROMPT
