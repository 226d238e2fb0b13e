"""The topological sort: the order in which a graph can be computed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .value import Value


def topological_order(*outputs: Value, seen: set[Value] | None = None) -> list[Value]:
    """Every node that the outputs depend on, each one after all of its operands.

    This is a depth-first search with its own stack, so a graph may be of any depth. Nodes in
    `seen` are left out, with whatever lies only behind them; the nodes found are added to it.
    """
    seen = set() if seen is None else seen
    order: list[Value] = []
    path: list[Value] = []  # the nodes that wait for an operand to be placed...
    paused: list[Iterable[Value]] = []  # ...and where the search goes on after each
    todo: Iterable[Value] = iter(outputs)
    while True:
        for node in todo:
            if node not in seen:
                seen.add(node)
                if node.operands:
                    path.append(node)
                    paused.append(todo)
                    todo = iter(node.operands)
                    break
                order.append(node)
        else:
            if not path:
                return order
            order.append(path.pop())
            todo = paused.pop()
