"""The operation table: the value and the local derivatives of every operation, stated once.

A rule's first argument, `m`, holds the maths functions for the kind of number at hand. So one
rule runs on floats (`backward`), on numpy arrays (`fit`), on Values (`grad`) and on symbols
(`explain`). A slope also gets `out`, the operation's result. There is one slope per operand.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

Rule = Callable[..., Any]
OPS: dict[str, "Op"] = {}


@dataclass(eq=False, repr=False, slots=True)
class Op:
    """One row of the table. Making one enters it in `OPS` under its name."""

    name: str
    value: Rule
    slopes: tuple[Rule, ...]
    #: The slopes as a book prints them, where the ones above are written for precision.
    textbook: tuple[Rule, ...] | None = None
    #: For a piecewise operation, the quantity whose sign says which piece applies.
    kink: Rule | None = None
    #: Whether each operand is a whole vector. A node lists the vectors' entries end to end.
    vector: bool = False
    #: For a softmax, which of its entries this is.
    entry: int | None = None

    def __post_init__(self) -> None:
        OPS[self.name] = self

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return find_op, (self.name,)


# fmt: off
# The two kinds of leaf.
VARIABLE = Op("a variable", value=float, slopes=())
CONSTANT = Op("a constant", value=float, slopes=())

IDENTITY = Op("identity", value=lambda m, x: x, slopes=(lambda m, out, x: 1.0,))
NEGATE = Op("neg", value=lambda m, x: -x, slopes=(lambda m, out, x: -1.0,))
ADD = Op("+", value=lambda m, a, b: a + b,
         slopes=(lambda m, out, a, b: 1.0, lambda m, out, a, b: 1.0))
SUBTRACT = Op("-", value=lambda m, a, b: a - b,
              slopes=(lambda m, out, a, b: 1.0, lambda m, out, a, b: -1.0))
MULTIPLY = Op("*", value=lambda m, a, b: a * b,
              slopes=(lambda m, out, a, b: b, lambda m, out, a, b: a))
DIVIDE = Op("/", value=lambda m, a, b: a / b,
            slopes=(lambda m, out, a, b: 1 / b, lambda m, out, a, b: -out / b))

# At a = 0, both a⁰ and 0ᵇ are flat, but the plain formulas give 0·∞.
POWER = Op("**", value=lambda m, a, b: m.pow(a, b),
           slopes=(lambda m, out, a, b: b * m.pow(m.one_if_both_zero(a, b), b - 1),
                   lambda m, out, a, b: out * m.log(m.one_if_both_zero(a, out))))

EXP = Op("exp", value=lambda m, x: m.exp(x), slopes=(lambda m, out, x: out,))
LOG = Op("log", value=lambda m, x: m.log(x), slopes=(lambda m, out, x: 1 / x,))
SQRT = Op("sqrt", value=lambda m, x: m.sqrt(x), slopes=(lambda m, out, x: 1 / (2 * out),))
SIN = Op("sin", value=lambda m, x: m.sin(x), slopes=(lambda m, out, x: m.cos(x),))
COS = Op("cos", value=lambda m, x: m.cos(x), slopes=(lambda m, out, x: -m.sin(x),))
TAN = Op("tan", value=lambda m, x: m.tan(x), slopes=(lambda m, out, x: 1 + out**2,))

# These four only take exp(-|x|), which cannot overflow. Their slopes avoid 1 - out, which
# rounds to 0 in the tails: o(1 - o) is lost beyond x = 37.
SECH = Op("sech", value=lambda m, x: 2 * (e := m.exp(-abs(x))) / (1 + e * e),
          slopes=(lambda m, out, x: -out * m.tanh(x),))
TANH = Op("tanh", value=lambda m, x: m.tanh(x),
          slopes=(lambda m, out, x: m.sech(x) ** 2,),
          textbook=(lambda m, out, x: 1 - out**2,))
SIGMOID = Op("sigmoid", value=lambda m, x: m.maximum(e := m.exp(-abs(x)), x > 0) / (1 + e),
             slopes=(lambda m, out, x: m.sech(x / 2) ** 2 / 4,),
             textbook=(lambda m, out, x: out * (1 - out),))
SOFTPLUS = Op("softplus", value=lambda m, x: m.relu(x) + m.log1p(m.exp(-abs(x))),
              slopes=(lambda m, out, x: m.sigmoid(x),))

# At a kink we follow PyTorch: relu′(0) = 0, |x|′(0) = 0, and a tie splits in half.
RELU = Op("relu", value=lambda m, x: m.maximum(x, 0.0),
          slopes=(lambda m, out, x: m.step(x),), kink=lambda x: x)
STEP = Op("step", value=lambda m, x: m.step(x), slopes=(lambda m, out, x: 0.0,), kink=lambda x: x)
SIGN = Op("sign", value=lambda m, x: m.sign(x), slopes=(lambda m, out, x: 0.0,), kink=lambda x: x)
ABS = Op("abs", value=lambda m, x: abs(x), slopes=(lambda m, out, x: m.sign(x),), kink=lambda x: x)
MAXIMUM = Op("maximum", value=lambda m, a, b: m.maximum(a, b), kink=lambda a, b: a - b,
             slopes=(lambda m, out, a, b: (1 + m.sign(a - b)) / 2,
                     lambda m, out, a, b: (1 + m.sign(b - a)) / 2),
             textbook=(lambda m, out, a, b: m.step(a - b), lambda m, out, a, b: m.step(b - a)))
MINIMUM = Op("minimum", value=lambda m, a, b: m.minimum(a, b), kink=lambda a, b: a - b,
             slopes=(lambda m, out, a, b: (1 + m.sign(b - a)) / 2,
                     lambda m, out, a, b: (1 + m.sign(a - b)) / 2),
             textbook=(lambda m, out, a, b: m.step(b - a), lambda m, out, a, b: m.step(a - b)))

# Operations on vectors. A vector is a numpy array whose first axis runs over its entries.
DOT = Op("dot", vector=True, value=lambda m, a, b: m.total(a * b),
         slopes=(lambda m, out, a, b: b, lambda m, out, a, b: a))
CROSS_ENTROPY = Op("softmax_cross_entropy", vector=True,
                   value=lambda m, z, y: -m.total(y * m.log_softmax(z)),
                   slopes=(lambda m, out, z, y: m.softmax(z) * m.total(y) - y,
                           lambda m, out, z, y: -m.log_softmax(z)))
# fmt: on


@cache
def softmax_op(k: int) -> Op:
    """The operation that gives entry k of a softmax, counting from 0."""

    def precise(m: Any, out: Any, z: Any) -> Any:
        slopes = m.softmax(z) * -out
        slopes[k] = -m.total(np.delete(slopes, k, axis=0))  # the entries always sum to 1
        return slopes

    def textbook(m: Any, out: Any, z: Any) -> Any:
        return [out * (1 - out) if j == k else -out * o for j, o in enumerate(m.softmax(z))]

    def value(m: Any, z: Any) -> Any:
        return m.softmax(z)[k]

    return Op(f"softmax_{k + 1}", value, (precise,), (textbook,), vector=True, entry=k)


def find_op(name: str) -> Op:
    """The operation with this name, built in or made by `define_op`."""
    if name.startswith("softmax_") and name[8:].isdigit():
        return softmax_op(int(name[8:]) - 1)
    if name not in OPS:
        raise LookupError(f"there is no operation {name!r}. Run its define_op(...) first.")
    return OPS[name]
