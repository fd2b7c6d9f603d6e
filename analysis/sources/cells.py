"""Numbers from cells that a container hands over as text or objects."""

import math
import re
from typing import Any

from gwaudit.analysis.sources.tree import as_text

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "--")
_NOT_A_NUMBER = re.compile(r"_|^\([^j]*$|^[-+]?j$", re.I)


def number_in(cell: Any, decimal_point: str = ".") -> complex | None:
    """NaN for a missing value, and None for anything else that is not a number."""
    try:
        if isinstance(cell, dict):
            return complex(cell["real"], cell["imag"])
        if not isinstance(cell, str | bytes | None):
            return complex(cell)
        text = as_text(cell).strip().replace("\N{MINUS SIGN}", "-")
        # Python would read 1_000 and an accountant's (1.5) as numbers; a point among decimal commas may mark thousands.
        if _NOT_A_NUMBER.search(text) or (decimal_point == "," and "." in text):
            return None
        return math.nan if text in MISSING else complex(text.replace(decimal_point, "."))
    except TypeError, ValueError, KeyError, OverflowError:
        return None
