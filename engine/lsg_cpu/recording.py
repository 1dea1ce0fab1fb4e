"""Records the kernel calls and torch operations of some Python code, so that they can run again without it.

As in a CUDA graph, every tensor keeps its address. Code that might branch on a tensor's values is refused.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from lsg_engine.cpu import Workers
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from lsg_cpu.native_steps import Step, arithmetic_step, joined

_ALLOCATIONS = {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided"}
_COPIES = {"to", "_to_copy", "clone", "contiguous"}
_WITH_OUT = {"add", "sub", "mul", "div", "sigmoid", "tanh", "cat"}
_UNREPEATABLE = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape, torch.Tag.inplace_view}
_READS_VALUES = {"tolist", "numpy", "__array__", "__dlpack__"}


class Unrecordable(Exception):
    """Raised just before the code does something that a replay could not repeat. The message names the action."""


class Recording:
    """`constants` are tensors that keep their address. The code may read only these and the tensors that it makes."""

    def __init__(self, workers: Workers, constants: Iterable[torch.Tensor]) -> None:
        self._workers = workers
        self._constants = {_storage(each): each for each in constants}
        self._own: dict[int, torch.Tensor] = {}
        self._steps: list[Step] = []
        self._joined_steps: list[Step] = []

    def __len__(self) -> int:
        return len(self._steps)

    def input_like(self, tensor: torch.Tensor) -> torch.Tensor:
        """A copy of the tensor for the recorded code to read. Write new values into the copy before each replay."""
        with torch._C._DisableTorchDispatch():
            copy = tensor.clone()
        self._own[_storage(copy)] = copy
        return copy

    @contextmanager
    def running(self) -> Iterator[None]:
        self._workers.recorder = self._steps.append
        try:
            with _Methods(self._see_method), _Operations(self._see_operation):
                yield
        finally:
            self._workers.recorder = None
        self._joined_steps = list(joined(self._workers.isa, self._steps))

    def replay(self) -> None:
        for step in self._joined_steps:
            if (status := step()).__class__ is int:
                self._workers.check(status)

    def _see_method(self, name: str, args: tuple[Any, ...]) -> None:
        if name in _READS_VALUES:
            raise Unrecordable(f"reads a tensor's values with {name}")
        if name == "data_ptr":
            self._require_known(args[0])

    def _require_known(self, tensor: torch.Tensor) -> None:
        if tensor.numel() and _storage(tensor) not in self._own and _storage(tensor) not in self._constants:
            raise Unrecordable("reads a tensor that is neither the model's nor the batch's")

    def _see_operation(self, operation: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        schema, name = operation._schema, operation.overloadpacket.__name__
        gives_tensors = schema.returns and all("Tensor" in str(each.type) for each in schema.returns)
        if operation.namespace != "aten" or _UNREPEATABLE.intersection(operation.tags) or not gives_tensors:
            raise Unrecordable(f"calls {operation}")
        inputs = _tensors((args, kwargs))
        for tensor in inputs:
            self._require_known(tensor)
        given = dict(zip((each.name for each in schema.arguments), args, strict=False)) | kwargs
        written = [given.get(each.name) for each in schema.arguments if each.alias_info and each.alias_info.is_write]
        if any(_storage(tensor) in self._constants for tensor in _tensors(written)):
            raise Unrecordable(f"changes a lasting tensor with {operation}")
        result = operation(*args, **kwargs)
        made = _tensors(result)
        is_view = {_storage(each) for each in made} <= {_storage(each) for each in inputs}
        if not is_view:
            self._own |= {_storage(each): each for each in made}
        if written:
            self._steps.append(partial(operation, *args, **kwargs))
        elif is_view or name in _ALLOCATIONS:
            pass
        elif name in _COPIES:
            native = arithmetic_step(self._workers.isa, "copy", args[:1], result)
            self._steps.append(native or partial(result.copy_, args[0]))
        elif name in _WITH_OUT and operation._overloadname in ("default", "Tensor"):
            native = None if kwargs else arithmetic_step(self._workers.isa, name, args, result)
            self._steps.append(native or partial(getattr(torch, name), *args, **kwargs, out=result))
        else:
            self._steps.append(partial(_compute_into, made, partial(operation, *args, **kwargs)))
        return result


def _compute_into(outputs: list[torch.Tensor], compute: Callable[[], Any]) -> None:
    for output, values in zip(outputs, _tensors(compute()), strict=True):
        output.copy_(values)


def _tensors(tree: Any) -> list[torch.Tensor]:
    return [each for each in tree_leaves(tree) if isinstance(each, torch.Tensor)]


def _storage(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


class _Methods(TorchFunctionMode):
    """Catches the tensor methods that read memory directly, and so never reach torch's dispatcher."""

    def __init__(self, see: Callable[[str, tuple[Any, ...]], None]) -> None:
        self._see = see

    def __torch_function__(self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None) -> Any:
        self._see(getattr(func, "__name__", ""), args)
        return func(*args, **kwargs or {})


class _Operations(TorchDispatchMode):
    def __init__(self, run: Callable[[Any, tuple[Any, ...], dict[str, Any]], Any]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._run = run

    def __torch_dispatch__(self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None) -> Any:
        return self._run(func, args, kwargs or {})
