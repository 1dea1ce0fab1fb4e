"""Small edits to a recipe's text that leave its comments and layout as they are."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from lsgctl.recipe.writing import yaml_text

Path = Sequence[str | int]


class TextEditor:
    """Edits YAML text in place.

    A path is the keys and list positions that lead to a value. New values are given as YAML that fits on one line.
    """

    def __init__(self, text: str) -> None:
        self._crlf = "\r\n" in text
        self._text = text.replace("\r\n", "\n")

    @property
    def text(self) -> str:
        """The edited text, with the line ends that it came with."""
        return self._text.replace("\n", "\r\n") if self._crlf else self._text

    def path_at(self, line: int, column: int) -> list[str | int] | None:
        """The path of the key that is written at this line and column."""
        places = _keys(self._root(), [])
        return next(
            (path for path, key in places if (key.start_mark.line + 1, key.start_mark.column + 1) == (line, column)),
            None,
        )

    def has(self, path: Path) -> bool:
        """Whether there is a value at the path."""
        return self._find(path) is not None

    def rename(self, path: Path, key: str) -> None:
        """Changes the last key of the path, and keeps its value."""
        self._replace(*_span(self._entry(path)[1]), key)

    def put(self, path: Path, value: str) -> None:
        """Sets a key's value. Any mappings that are missing above it are made."""
        if self.has(path):
            self._replace(*self._value_span(*self._entry(path)[1:]), value)
            return
        depth = max(depth for depth in range(len(path)) if self.has(path[:depth]))
        keys, parent = [yaml_text.scalar(str(key)) for key in path[depth:]], self._find(path[:depth])
        flow = ": {".join(keys) + f": {value}" + "}" * (len(keys) - 1)
        block = [f"{'  ' * level}{key}:" for level, key in enumerate(keys)]
        self._add(parent, flow, [*block[:-1], f"{block[-1]} {value}"])

    def append(self, path: Path, flow: str, block: Sequence[str] = ()) -> None:
        """Adds an item to a list, which is made if it is missing.

        `flow` is the item on one line, for a list in brackets. `block` is the same item on several lines, for a list
        with dashes.
        """
        lines = [f"{'  ' if number else '- '}{line}" for number, line in enumerate(block or [flow])]
        node = self._find(path)
        if isinstance(node, yaml.ScalarNode):
            self.put(path, f"[{self._text[slice(*_span(node))]}, {flow}]")
        elif node:
            self._add(node, flow, lines)
        elif block and self.has(path[:-1]):
            self._add(
                self._find(path[:-1]), f"{path[-1]}: [{flow}]", [f"{path[-1]}:", *(f"  {line}" for line in lines)]
            )
        else:
            self.put(path, f"[{flow}]")

    def remove(self, path: Path) -> None:
        """Removes a key or an item, and any mapping or list that this leaves empty. A comment on its line stays."""
        parent = self._find(path[:-1])
        # An emptied variant stays, as `{}`, since people may still select it.
        if (len(parent.value) == 1 and len(path) > 1 and path[0] != "variants") or (
            len(parent.value) == 1 and len(path) > 3
        ):
            self.remove(path[:-1])
            return
        if len(parent.value) == 1:
            self.put(path[:-1], "{}")
            return
        if isinstance(path[-1], int):
            start, end = parent.value[path[-1]].start_mark.index, _end(parent.value[path[-1]])
        else:
            _, key, value = self._entry(path)
            start, end = key.start_mark.index, self._value_span(key, value)[1]
        if parent.flow_style:
            after = re.match(r"\s*,[ ]*", self._text[end:])
            self._replace(start if after else self._text.rindex(",", 0, start), end + (after.end() if after else 0), "")
            return
        line_start, line_end = self._text.rfind("\n", 0, start) + 1, self._line_end(end)
        indent, comments = self._text[line_start:start], re.findall(r"(?:^|\s)(#.*)", self._text[end:line_end])
        # The key shares its line with a list item's dash, so the next key has to move up to the dash.
        if indent.strip() and not isinstance(path[-1], int):
            self._replace(
                start, parent.value[1][0].start_mark.index, "".join(f"{each}\n{' ' * len(indent)}" for each in comments)
            )
        else:
            self._replace(line_start, line_end + 1, "".join(f"{indent.replace('- ', '')}{each}\n" for each in comments))

    def _root(self) -> Any:
        return yaml.compose(self._text, yaml.SafeLoader)

    def _find(self, path: Path) -> Any:
        node = self._root()
        for step in path:
            if isinstance(node, yaml.MappingNode):
                node = next((value for key, value in node.value if key.value == step), None)
            else:
                node = node.value[step] if isinstance(node, yaml.SequenceNode) and isinstance(step, int) else None
        return node

    def _entry(self, path: Path) -> tuple[Any, Any, Any]:
        parent = self._find(path[:-1])
        return next((parent, key, value) for key, value in parent.value if key.value == path[-1])

    def _value_span(self, key: Any, value: Any) -> tuple[int, int]:
        """Where a key's value begins and ends. For `*alias`, PyYAML gives the anchor's place, so the
        text is searched.
        """
        alias = re.match(r"\s*:\s*(\*[^\s,\]}]+)", self._text[key.end_mark.index :])
        return (
            (key.end_mark.index + alias.start(1), key.end_mark.index + alias.end(1))
            if alias
            else (value.start_mark.index, _end(value))
        )

    def _add(self, node: Any, flow: str, block: Sequence[str]) -> None:
        """Adds an entry or an item at the end of a mapping or a list, in the style that it is written in."""
        last = node.value[-1] if node.value else None
        end = None if last is None else self._value_span(*last)[1] if isinstance(last, tuple) else _end(last)
        if node.flow_style:
            at = node.end_mark.index - 1 if end is None else end
            self._replace(at, at, f", {flow}" if last else flow)
            return
        first = node.value[0][0] if isinstance(last, tuple) else node.value[0]
        line = self._text.split("\n")[first.start_mark.line]
        column = first.start_mark.column if isinstance(last, tuple) else len(line) - len(line.lstrip())
        at = self._line_end(end or 0)
        self._replace(at, at, "".join(f"\n{' ' * column}{each}" for each in block))

    def _line_end(self, index: int) -> int:
        at = self._text.find("\n", index - 1 if self._text[index - 1] == "\n" else index)
        return len(self._text) if at < 0 else at

    def _replace(self, start: int, end: int, text: str) -> None:
        self._text = self._text[:start] + text + self._text[end:]


def _span(node: Any) -> tuple[int, int]:
    return node.start_mark.index, node.end_mark.index


def _end(node: Any) -> int:
    """Where a node's last value ends. PyYAML's own end of a block lies after the comments that follow it."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return int(node.end_mark.index)
    last = node.value[-1]
    return max(map(_end, last)) if isinstance(last, tuple) else _end(last)


def _keys(node: Any, path: list[str | int]) -> Iterator[tuple[list[str | int], Any]]:
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield [*path, key.value], key
            yield from _keys(value, [*path, key.value])
    elif isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            yield from _keys(item, [*path, index])
