"""Values as papers print them: a median and two distances from it, each rounded on its own."""

import re
from decimal import ROUND_HALF_EVEN, Decimal

from msgspec import Struct

_NUMBER = r"\d+(?:\.\d+)?|\.\d+"
_PRINTED = re.compile(
    rf"(?P<median>[-+]?(?:{_NUMBER}))\s*(?:(?:\u00b1|\+/?-)\s*(?P<both>{_NUMBER})"
    rf"|\+\s*(?P<plus>{_NUMBER})\s*/?\s*-\s*(?P<minus>{_NUMBER})"
    rf"|-\s*(?P<minus_first>{_NUMBER})\s*/?\s*\+\s*(?P<plus_last>{_NUMBER}))?"
)
_DASHES = str.maketrans("\u2212\u2013", "--")


class Printed(Struct, frozen=True):
    """The median, then the upper and lower distances if given, with the step that each was rounded to."""

    values: tuple[Decimal, ...]
    steps: tuple[Decimal, ...]

    def rounded(self, computed: tuple[float, ...]) -> str:
        """Computed quantities, written as these were."""
        # Adding zero turns -0.00 into 0.00.
        numbers = [
            f"{(Decimal(value) / step).to_integral_value(ROUND_HALF_EVEN).quantize(1) * step + 0:f}"
            for value, step in zip(computed, self.steps, strict=False)
        ]
        return " ".join(sign + number for sign, number in zip(("", "+", "-"), numbers, strict=False))

    def misses(self, computed: tuple[float, ...]) -> list[float]:
        """By how much each computed quantity lies outside the range that rounds to the printed one."""
        pairs = zip(computed, self.values, self.steps, strict=False)
        return [max(abs(value - float(printed)) - float(step) * (0.5 + 1e-9), 0.0) for value, printed, step in pairs]


def parse_printed(text: str, rounded_to: float | None = None) -> Printed:
    match = _PRINTED.fullmatch(text.translate(_DASHES).strip())
    if not match:
        raise ValueError(f'{text!r} is not a printed value; write it like "0.30 +0.09 -0.08"')
    plus, minus = match["both"] or match["plus"] or match["plus_last"], match["minus"] or match["minus_first"]
    parts = [match["median"], *([plus, minus or plus] if plus else [])]
    values = tuple(map(Decimal, parts))
    if rounded_to is not None:
        return Printed(values, (Decimal(repr(rounded_to)).normalize(),) * len(values))
    if len(parts) > 1 and all("." not in part and part.endswith("0") for part in parts):
        return Printed(values, (Decimal(10),) * len(values))
    return Printed(values, tuple(Decimal(10) ** -len(part.partition(".")[2]) for part in parts))
