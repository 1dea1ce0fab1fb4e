"""Experts in plain torch: what every kernel is checked against."""

import math

import torch
from torch.nn import functional

from lsg_engine.spec import Activation, ExpertSpec, ExpertWeights


def activate(activation: Activation, gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    limit = activation.limit
    match activation.kind:
        case "silu":
            return functional.silu(gate) * up
        case "gelu":
            return functional.gelu(gate) * up
        case "gelu_tanh":
            return functional.gelu(gate, approximate="tanh") * up
        case "swiglu_oai":
            gate = gate.clamp(max=limit)
            return gate * torch.sigmoid(activation.alpha * gate) * (up.clamp(-limit, limit) + 1)
        case "silu_then_clamp":
            return functional.silu(gate).clamp(max=limit) * up.clamp(-limit, limit)
        case "clamp_then_silu":
            return functional.silu(gate.clamp(max=limit)) * up.clamp(-limit, limit)
        case "relu2":
            return gate.relu().square() * up
        case "situ":
            softened = up if limit == math.inf else limit * torch.tanh(up / limit)
            return activation.alpha * torch.tanh(gate / activation.alpha) * torch.sigmoid(gate) * softened


def expert_forward(spec: ExpertSpec, expert: ExpertWeights, x: torch.Tensor) -> torch.Tensor:
    """One expert on rows [T, hidden], computed in their dtype."""

    def project(projection: str, rows: torch.Tensor) -> torch.Tensor:
        matrix = getattr(expert, projection)
        bias = None if matrix.bias is None else matrix.bias.to(rows.dtype)
        return functional.linear(rows, spec.format_of(projection).decode(matrix, rows.dtype), bias)

    up = project("up", x)
    gate, up = (up, torch.ones_like(up)) if expert.gate is None else (project("gate", x), up)
    return project("down", activate(spec.activation, gate, up))
