"""Looking settings up in a stored config, whose values are printed Python or something like it. None is evaluated."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

from gwaudit.analysis.sources.run_settings.model import Parsed, Recorded
from gwaudit.analysis.sources.tree import Node, as_number, as_text

DETECTOR = re.compile(r"(?<![A-Za-z])[A-Z]\d")
_WORDS: dict[str, Parsed] = {"none": None, "__none__": None, "nan": None, "true": True, "false": False}
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|,\s*[\]})]|[^\s\[\]{}(),:='"][^\[\]{}(),:='"]*|[()=]""")
_AS_JSON = str.maketrans("()=", "[]:", ",")
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_LONGEST_TEXT, _MOST_VALUES, _DEEPEST = 10_000, 200, 3


def parse(text: str) -> Parsed:
    """Such as `{ H1:20,L1:20, waveform: 0 }` or `[(2, 2), (3, 3)]`. What cannot be parsed stays text."""
    text = _NUMPY_SCALAR.sub(r"\1", text[:_LONGEST_TEXT].strip())
    if not text.lstrip("'\"").startswith(("{", "[", "(")):
        return _scalar(text)

    def as_json(token: re.Match[str]) -> str:
        return token[0].translate(_AS_JSON) if token[0][0] in ",()=" else json.dumps(_scalar(token[0]))

    try:
        parsed: Parsed = json.loads(_TOKEN.sub(as_json, text.strip("'\"")))
    except ValueError, RecursionError:
        return text
    return parsed


def _scalar(text: str) -> Parsed:
    text = text.strip(" \t\r\n'\"")
    if (number := as_number(text)) is None:
        return _WORDS.get(text.lower(), text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _content(node: Node, depth: int = 0) -> Parsed:
    if node.is_group:
        # Bilby's JSON gives a class or a function as an object with its name.
        if depth > _DEEPEST or node.child("__name__"):
            return node.text("__name__")
        return {name: _content(child, depth + 1) for name, child in node.children()}
    if node.fields or (size := math.prod(node.shape)) > _MOST_VALUES:
        return f"{math.prod(node.shape)} values"
    values = node.array()
    return _cells(values.reshape(-1).tolist()[0] if size == 1 else values.tolist())


def _cells(values: Any) -> Parsed:
    return [_cells(each) for each in values] if isinstance(values, list) else parse(as_text(values))


def _key(name: str) -> str:
    return name.lower().replace("-", "_")


class Config:
    """Groups of settings, of which the first to have a key decides. Case, hyphens and underscores are alike in keys."""

    def __init__(self, *groups: Node | None) -> None:
        self._places = {_key(name): (group, name) for group in reversed(groups) if group for name in group.names()}

    def __bool__(self) -> bool:
        return bool(self._places)

    def names(self) -> list[str]:
        return sorted(name for _, name in self._places.values())

    def get(self, name: str) -> Recorded[Parsed] | None:
        """A key that is set to None is recorded, with that value."""
        if (place := self._places.get(_key(name))) is None or (node := place[0].child(place[1])) is None:
            return None
        return Recorded(_content(node), node.name)

    def number(self, name: str) -> Recorded[float] | None:
        return (found := self.get(name)) and found.then(number_in)

    def text(self, name: str) -> Recorded[str] | None:
        return (found := self.get(name)) and found.then(text_in)

    def flag(self, name: str) -> Recorded[bool] | None:
        return (found := self.get(name)) and found.then(lambda value: bool(value) if value in (0, 1) else None)

    def mapping(self, name: str) -> Recorded[dict[str, Parsed]] | None:
        return (found := self.get(name)) and found.then(lambda value: value if isinstance(value, dict) else None)

    def selection(self, names: Iterable[str]) -> Recorded[dict[str, Parsed]] | None:
        """Those of the keys that are set."""
        return gathered({name: found for name in names if (found := self.get(name)) and found.value is not None})

    def detectors(self, name: str) -> Recorded[tuple[str, ...]] | None:
        return (found := self.get(name)) and found.then(lambda value: detectors_in(str(value)))

    def frequencies(self, name: str, detectors: Iterable[str]) -> Recorded[dict[str, float]] | None:
        """One for all detectors, or one for each."""
        if not (found := self.get(name)):
            return None
        given = found.value if isinstance(found.value, dict) else dict.fromkeys(detectors, found.value)
        numbers = {key: number for key, value in given.items() if (number := number_in(value)) is not None}
        return of_detectors(Recorded(numbers, found.origin), detectors)

    def channels(self, name: str, detectors: Iterable[str]) -> Recorded[dict[str, str]] | None:
        if not (found := self.mapping(name)):
            return None
        names = {key: str(value).removeprefix(f"{key}:") for key, value in found.value.items() if value}
        return of_detectors(Recorded(names, found.origin), detectors)


def number_in(value: Parsed) -> float | None:
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None


def text_in(value: Parsed) -> str | None:
    return value if value and isinstance(value, str) else None


def detectors_in(text: str) -> tuple[str, ...] | None:
    return tuple(sorted(set(DETECTOR.findall(text)))) or None


def of_detectors[Each](found: Recorded[dict[str, Each]], detectors: Iterable[str]) -> Recorded[dict[str, Each]] | None:
    """Files also list detectors that the run did not use."""
    used = set(detectors) or set(filter(DETECTOR.fullmatch, found.value))
    return found.then(lambda values: {name: values[name] for name in sorted(used & values.keys())} or None)


def gathered[Each](parts: dict[str, Recorded[Each]]) -> Recorded[dict[str, Each]] | None:
    """Several values as one, whose origin is the groups that hold them."""
    groups = dict.fromkeys(part.origin.rpartition("/")[0] or part.origin for part in parts.values())
    return Recorded({name: part.value for name, part in parts.items()}, ", ".join(groups)) if parts else None


def version_in(text: str) -> str | None:
    """The number alone: what follows it names whoever built the code."""
    return (found := re.search(r"\d+(\.\d+)+[\w.+]*", text)) and found[0]
