"""Validation errors of a study file, reworded for the person who wrote it."""

import re
from difflib import get_close_matches

import msgspec
from msgspec import inspect

from gwaudit.analysis.study.model import Study


def explain_invalid(error: msgspec.ValidationError, text: str) -> str:
    problem, _, location = str(error).partition(" - at ")
    place = re.sub(r"^`key` in |[`$]", "", location).lstrip(".")
    shown = re.sub(r"\[(\d+)\]", lambda index: f" #{int(index[1]) + 1}", place).replace("[...]", ".*")
    where = f" in {shown}" if shown else ""
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        key, known = unknown[1], _keys_at(place)
        nearest = get_close_matches(key.lower(), known, 1, 0.5)
        advice = f"did you mean {nearest[0]!r}?" if nearest else f"the keys here are {', '.join(known)}"
        return f"{_line_of(key, text)}unknown key {key!r}{where}; {advice}"
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"the key {missing[1]!r} is missing{where}"
    if problem.startswith("Invalid enum value"):
        choices = [
            str(value) for kind in _types_at(place) if isinstance(kind, inspect.LiteralType) for value in kind.values
        ]
        problem = problem.replace("enum ", "") + (f"; choose from {', '.join(sorted(choices))}" if choices else "")
    return f"{shown}: {problem}" if shown else problem


def _line_of(key: str, text: str) -> str:
    """Named only where the key stands once, so that it cannot be the wrong line."""
    pattern = re.compile(rf"^[^#]*?(?<![\w\"/-]){re.escape(key)}\s*[=.\]]")
    lines = [number for number, line in enumerate(text.split("\n"), 1) if pattern.match(line)]
    return f"line {lines[0]}: " if len(lines) == 1 else ""


def _keys_at(place: str) -> list[str]:
    return [field.name for kind in _types_at(place) if isinstance(kind, inspect.StructType) for field in kind.fields]


def _types_at(place: str) -> list[inspect.Type]:
    kinds = [inspect.type_info(Study)]
    for step in re.findall(r"\[[^\]]*\]|\w+", place):
        kinds = [option for kind in kinds for child in _children(kind, step) for option in _options(child)]
    return kinds


def _children(kind: inspect.Type, step: str) -> list[inspect.Type]:
    if isinstance(kind, inspect.StructType):
        return [field.type for field in kind.fields if field.name == step]
    if isinstance(kind, inspect.DictType):
        return [kind.value_type]
    return [kind.item_type] if isinstance(kind, inspect.CollectionType) else []


def _options(kind: inspect.Type) -> list[inspect.Type]:
    if isinstance(kind, inspect.DictType):  # an invalid key is reported at the table that holds it
        return [kind, kind.key_type]
    return list(kind.types) if isinstance(kind, inspect.UnionType) else [kind]
