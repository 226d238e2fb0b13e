"""Backpropagation: the chain rule, applied to each node in reverse topological order."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import guards
from .maths import FLOATS
from .ops import CONSTANT, DOT
from .order import topological_order

if TYPE_CHECKING:
    from .value import Value


def backward(output: Value, accumulate: bool) -> None:
    """Fill in ∂output/∂node for every node, or raise and leave every gradient as it was."""
    order = topological_order(output)
    before = guards.clear_gradients(order)
    try:
        output._grad = 1.0
        _chain_rule(order)
        guards.settle(order, before, accumulate)
    except BaseException:
        for node, grad in zip(order, before):
            node._grad = grad
        raise


def _chain_rule(order: list[Value]) -> None:
    """Each node hands its gradient on to its operands, times the local derivative.

    In reverse order a node's turn comes after everything that uses it, so its own gradient is
    complete by then. An operand that is used twice is handed two shares: hence `+=`.
    """
    for node in reversed(order):
        operands = node.operands
        if not operands:
            continue
        op, out, grad = node.op, node._data, node._grad
        if op.vector:
            if grad:  # these slopes always exist, so a zero has nothing to hand on
                for operand, slope in zip(operands, _vector_slopes(node)):
                    operand._grad += grad * slope
        elif len(operands) == 1:
            (x,) = operands
            try:
                x._grad += grad * op.slopes[0](FLOATS, out, x._data)
            except (ArithmeticError, ValueError) as error:
                guards.excuse_missing_slope(node, x, error)
        else:
            a, b = operands
            try:
                a._grad += grad * op.slopes[0](FLOATS, out, a._data, b._data)
            except (ArithmeticError, ValueError) as error:
                guards.excuse_missing_slope(node, a, error)
            try:
                if b.op is not CONSTANT:
                    b._grad += grad * op.slopes[1](FLOATS, out, a._data, b._data)
            except (ArithmeticError, ValueError) as error:
                guards.excuse_missing_slope(node, b, error)


def _vector_slopes(node: Value) -> list[float]:
    data = [operand._data for operand in node.operands]
    if node.op is DOT:  # its rules need no numpy, and plain lists are several times faster
        half = len(data) // 2
        args = FLOATS, node._data, data[:half], data[half:]
        return DOT.slopes[0](*args) + DOT.slopes[1](*args)  # type: ignore[no-any-return]
    wanted = [operand.op is not CONSTANT for operand in node.operands]
    return [float(slope or 0.0) for slope in FLOATS.slopes(node.op, node._data, data, wanted)]
