"""The operations as functions of Values and plain numbers, and a way to add one."""

from collections.abc import Callable, Iterable, Sequence
from math import isfinite
from operator import mul
from typing import Any

import numpy as np

from . import errors, guards, ops
from .maths import ARRAYS, FLOATS, Maths
from .ops import Op, Rule
from .value import Value, make_node

Number = Value | float
BUILT_IN = frozenset([*dir(FLOATS), "build"])  # the table's names, and m's own


def constant(data: float, label: str = "") -> Value:
    """A number that can have a name but gets no gradient, and that `check` holds fixed."""
    return make_node(guards.number(data, label), ops.CONSTANT, (), label)


def as_value(x: Any) -> Value:
    """`x` itself if it is a Value, else a constant."""
    return x if isinstance(x, Value) else constant(x)


def compute(op: Op, operands: Sequence[Value], data: Sequence[float]) -> float:
    """The result of `op` on `data`, or an error that names the operands."""
    try:
        if op.vector:
            with np.errstate(all="ignore"):
                result = FLOATS.value(op, data)
        else:
            result = op.value(FLOATS, *data)
        if isinstance(result, complex) or result != result:
            raise ValueError("the result is not a real number")
        if not isfinite(result):
            raise OverflowError
    except (ArithmeticError, ValueError) as error:
        raise errors.undefined(op, operands, error, data) from None
    return float(result)


def apply(op: Op, *args: Any) -> Value:
    """A new node for `op` on these operands."""
    operands = tuple(map(as_value, args))
    return make_node(compute(op, operands, [x._data for x in operands]), op, operands)


def _function(op: Op, doc: str) -> Callable[..., Value]:
    method = getattr(Value, op.name, None) if op.name in BUILT_IN else None

    def function(*args: Any) -> Any:
        if len(args) != len(op.slopes):
            raise TypeError(f"{op.name} takes {len(op.slopes)} argument(s), not {len(args)}.")
        if method and isinstance(args[0], Value):
            return method(args[0])
        if any(isinstance(arg, np.ndarray | list | tuple) for arg in args):
            arrays = [np.asarray(arg) for arg in args]
            if any(array.dtype == object for array in arrays):
                return np.frompyfunc(function, len(args), 1)(*arrays)
            return ARRAYS.run(op.value, *(array.astype(float) for array in arrays))
        return apply(op, *args)

    function.__name__ = function.__qualname__ = op.name
    function.__doc__ = doc
    FUNCTIONS[op.name] = function
    return function


FUNCTIONS: dict[str, Callable[..., Value]] = {}
identity = _function(ops.IDENTITY, "x itself, as a node of its own.")
exp = _function(ops.EXP, "e to the power x.")
log = _function(ops.LOG, "The natural logarithm of x.")
sqrt = _function(ops.SQRT, "The square root of x.")
sin = _function(ops.SIN, "The sine of x, in radians.")
cos = _function(ops.COS, "The cosine of x, in radians.")
tan = _function(ops.TAN, "The tangent of x, in radians.")
tanh = _function(ops.TANH, "The hyperbolic tangent of x, between −1 and 1.")
sigmoid = _function(ops.SIGMOID, "1 / (1 + exp(−x)), between 0 and 1.")
relu = _function(ops.RELU, "x if it is positive, else 0. The slope at 0 is 0.")
softplus = _function(ops.SOFTPLUS, "log(1 + exp(x)), a smooth ReLU.")
step = _function(ops.STEP, "1 if x is positive, else 0. The slope is 0 everywhere.")
sign = _function(ops.SIGN, "−1, 0 or 1. The slope is 0 everywhere.")
maximum = _function(ops.MAXIMUM, "The larger of a and b. A tie splits the gradient in half.")
minimum = _function(ops.MINIMUM, "The smaller of a and b. A tie splits the gradient in half.")


def dot(a: Iterable[Number], b: Iterable[Number]) -> Value:
    """a₁b₁ + a₂b₂ + …, as one node."""
    left, right = tuple(map(as_value, a)), tuple(map(as_value, b))
    if len(left) != len(right) or not left:
        raise ValueError(
            f"dot needs two sequences of one length, at least 1, not {len(left)} and {len(right)}."
        )
    return dots([left], right, [""])[0]


def dots(
    rows: Iterable[tuple[Value, ...]], x: tuple[Value, ...], labels: Iterable[str]
) -> list[Value]:
    """One labelled `dot` of each row with `x`: a layer's weighted sums."""
    data = [entry._data for entry in x]
    return [
        make_node(sum(map(mul, [w._data for w in row], data)), ops.DOT, row + x, label)
        for row, label in zip(rows, labels)
    ]


def softmax(logits: Iterable[Number]) -> list[Value]:
    """exp(zₖ) / Σ exp(zⱼ) for each k: positive numbers that sum to 1. Any size of z is safe."""
    z = tuple(map(as_value, logits))
    if not z:
        raise ValueError("softmax needs at least one number.")
    with np.errstate(over="ignore"):
        shares = FLOATS.softmax(np.array([x._data for x in z])).tolist()
    return [make_node(share, ops.softmax_op(k), z) for k, share in enumerate(shares)]


def define_op(name: str, value: Rule, *slopes: Rule) -> Callable[..., Value]:
    """Add an operation of one or two operands, and return it as a function.

    `value(m, x)` is its formula, and `slope(m, out, x)` its derivative, one per operand. Take
    maths functions from `m`. It then works in graphs, worksheets, networks and `check`.

    >>> swish = define_op(
    ...     "swish",
    ...     lambda m, x: x * m.sigmoid(x),
    ...     lambda m, out, x: out + m.sigmoid(x) * (1 - out),
    ... )
    >>> x = Value(0.0)
    >>> swish(x).backward()
    >>> x.grad
    0.5
    """
    if not name.isidentifier() or name in BUILT_IN or name.startswith("softmax_"):
        raise ValueError(f"an operation needs a name of its own, in one word, not {name!r}.")
    if len(slopes) not in (1, 2) or not all(map(callable, (value, *slopes))):
        raise TypeError(
            "define_op takes a name, a function value(m, x) and one function "
            "slope(m, out, x) for each of one or two operands."
        )
    Maths.learn(op := Op(name, value, slopes))
    return _function(op, f"The operation {name}.")
