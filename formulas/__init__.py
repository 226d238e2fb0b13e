"""Names and notation, the named graph, worksheets, and explaining and checking gradients."""

if __name__ != "stepgrad.formulas":
    raise ImportError("this folder is part of stepgrad: write `from stepgrad import formulas`.")

from .check import check
from .claims import Check
from .explain import Explanation, explain, require_values
from .gradcheck import GradCheck, gradcheck
from .named import Edge, NamedGraph
from .names import natural_order, parts, pretty, split_copy
from .notation import RAISE, show_number
from .paths import Path, Paths
from .printing import Text
from .scope import Scope
from .source import LONGEST_SHEET, FormulaError
from .worksheet import Worksheet

__all__ = [
    "LONGEST_SHEET",
    "RAISE",
    "Check",
    "Edge",
    "Explanation",
    "FormulaError",
    "GradCheck",
    "NamedGraph",
    "Path",
    "Paths",
    "Scope",
    "Text",
    "Worksheet",
    "check",
    "explain",
    "gradcheck",
    "natural_order",
    "parts",
    "pretty",
    "require_values",
    "show_number",
    "split_copy",
]
