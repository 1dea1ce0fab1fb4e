"""An SGLang plugin that notes how many of each layer's chosen experts its Router foresaw, in the file $FORESIGHT."""

import json
import os
import sys
from dataclasses import replace


def register():
    if "sglang.srt.managers.scheduler" not in sys.modules:
        return
    from lsg_engine.adapter.method import ExpertsMethod
    from lsg_engine.adapter.session import Session

    apply, take_over, earlier = ExpertsMethod.apply, Session.take_over_cpu_layers, []

    def finding_routers(self, model):
        """A server without a GPU does not look for them by itself."""
        self.find_routers(model)
        take_over(self, model)

    def noting(self, layer, dispatch_output):
        ids = dispatch_output.topk_output.topk_ids
        if router := self._session.runtime.routers.get(self.store):
            counts = {"layer": layer.layer_id, "chosen": ids.numel()}
            for name, each in (("scaled", router), ("unscaled", replace(router, scale=None))):
                foreseen = each.scores(earlier[0]).topk(ids.shape[1]).indices
                counts[name] = int((foreseen[..., None] == ids[:, None]).sum())
            with open(os.environ["FORESIGHT"], "a") as file:
                print(json.dumps(counts), file=file)
        earlier[:] = [dispatch_output.hidden_states.clone()]
        return apply(self, layer, dispatch_output)

    ExpertsMethod.apply, Session.take_over_cpu_layers = noting, finding_routers
