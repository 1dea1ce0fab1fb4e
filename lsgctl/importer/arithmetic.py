"""Evaluates bash's `$(( ))`, as far as its syntax is also Python's."""

import ast
import operator
import re
from collections.abc import Callable, Mapping

_LIMIT = 2**63


def _divide(left: int, right: int) -> int:
    """Division as bash does it: rounded towards zero, not down."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _divide,
    ast.Mod: lambda left, right: left - right * _divide(left, right),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def evaluate(source: str, variables: Mapping[str, str]) -> int | None:
    """The expression's value, or None if it uses anything else or would overflow bash's 64 bits."""

    def value(node: ast.expr) -> int:
        match node:
            case ast.Constant(int(number)):
                return number
            case ast.Name(name) if re.fullmatch(r"-?[1-9]\d{0,17}|0", variables[name]):
                return int(variables[name])
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                if abs(result := int(_OPERATORS[type(op)](value(left), value(right)))) < _LIMIT:
                    return result
        raise ValueError(source)

    try:
        return value(ast.parse(source.strip(), mode="eval").body)
    except (SyntaxError, ValueError, KeyError, ZeroDivisionError, RecursionError):
        return None
