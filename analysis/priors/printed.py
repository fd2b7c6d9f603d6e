"""Bilby priors as they are printed, such as `PowerLaw(alpha=2, minimum=10, maximum=1000)`. Nothing is evaluated.

The text need not be Python: astropy prints a cosmology as `FlatLambdaCDM(H0=67.7 km / (Mpc s), m_nu=[0. 0. 0.06] eV)`.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_CALL = re.compile(r"(?:\w+\.)*(\w+)\((.*)\)", re.DOTALL)
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[^'"()\[\]{},]+|.""", re.DOTALL)
_NUMPY_SCALAR = re.compile(r"(?:np|numpy)\.(?:float|int)\d+")
_CONSTANTS = {"pi": math.pi, "inf": math.inf}
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_DEEPEST, _LONGEST_ARITHMETIC = 4, 100


class Call(NamedTuple):
    """A class's name with its arguments. Those that are given by position have the keys "0", "1" and so on."""

    kind: str
    arguments: dict[str, Argument]


Argument = float | str | Call


def parse_argument(text: str, depth: int = 0) -> Argument:
    """A number, a call, or else the text without its quotes."""
    text = text.strip()
    if (number := _number(text)) is not None:
        return number
    if depth > _DEEPEST or not (call := _CALL.fullmatch(text)):
        return text.strip("'\"")
    arguments = {}
    for position, piece in enumerate(_split(call[2])):
        named = re.fullmatch(r"\s*(\w+)\s*=(.*)", piece, re.DOTALL)
        arguments[named[1] if named else str(position)] = parse_argument(named[2] if named else piece, depth + 1)
    return Call(call[1], arguments)


def _split(arguments: str) -> Iterator[str]:
    """At the commas that are in no bracket and no quote."""
    depth, start = 0, 0
    for token in _TOKEN.finditer(arguments + ","):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "," and depth == 0:
            if piece := arguments[start : token.start()].strip():
                yield piece
            start = token.end()


def _number(text: str) -> float | None:
    """Prior files write numbers such as `2 * np.pi` and `1/6`."""
    if len(text) > _LONGEST_ARITHMETIC or not re.fullmatch(r"[\w\s.+\-*/()]+", text):
        return None
    try:
        return _arithmetic(ast.parse(_NUMPY_SCALAR.sub("", text), mode="eval").body)
    except SyntaxError, KeyError, ArithmeticError:
        return None


def _arithmetic(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as value):
            return float(value)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return _CONSTANTS[name]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return -_arithmetic(operand) if isinstance(sign, ast.USub) else _arithmetic(operand)
        case ast.BinOp(left=left, op=operation, right=right):
            return _OPERATORS[type(operation)](_arithmetic(left), _arithmetic(right))
    raise SyntaxError
