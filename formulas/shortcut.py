"""Spotting where a softmax or sigmoid meets cross-entropy, so that the gradient is o − y."""

from typing import NamedTuple

import numpy as np

from stepgrad.engine import Value, ops

from .conditions import find_condition
from .formula import ONE, ZERO, Derivative, Formula, Name, Number, product
from .named import NamedGraph
from .paths import Paths
from .report import Equation, Line
from .sampling import probe
from .symbolic import contributions, recognise


class Shortcut(NamedTuple):
    """∂L/∂node is `formula`: always, or under the `condition`."""

    node: Value
    formula: Formula
    function: str
    condition: str

    def lines(self, long_form: Formula, graph: NamedGraph) -> list[Line]:
        """The step, for a derivation."""
        sides = dict.fromkeys([Derivative.of(graph.output, self.node), long_form, self.formula])
        when = f" {self.condition}" if self.condition else ""
        return [
            f"With {self.function} and cross-entropy, the terms collapse{when}:",
            Equation([*sides]),
        ]


def matched_pairs(paths: Paths) -> list[Shortcut]:
    """The nodes on the paths whose gradient is a multiple of o − y. Each is verified by probing."""
    graph = paths.graph
    if not any(node.op is ops.LOG for node in graph.order):
        return []
    found = []
    for node in paths.children:
        for o, function, inner in _squashed(node, paths):
            goal = Derivative.of(graph.output, node)
            losses = graph.children[o]
            others = [parent for loss in losses for parent in graph.parents(loss)]
            targets = [Name(y) for y in dict.fromkeys(others) if y not in paths.children]
            literals = [part for loss in losses for part in graph.definition(loss).walk()]
            numbers = [n for n in literals if isinstance(n, Number) and 0 < n.value < 1]
            if shortcut := _verify(goal, o, [*targets, ONE, ZERO, *numbers], inner, graph):
                found.append(Shortcut(node, shortcut[0], function, shortcut[1]))
                break
    return found


def _squashed(node: Value, paths: Paths) -> list[tuple[Value, str, Formula]]:
    """(o, its function, ∂logit/∂node) for each named sigmoid or softmax entry of `node`."""
    graph, found = paths.graph, []
    for child in paths.children[node]:
        form = recognise(graph.definition(child))
        if form.op and (form.op is ops.SIGMOID or form.op.entry is not None):
            logit = form.args[form.op.entry or 0]
            if len(inner := contributions(logit, logit).get(node, [])) == 1:
                found.append((child, form.op.name.partition("_")[0], inner[0]))
    return found


def _verify(
    goal: Derivative, o: Value, targets: list[Formula], inner: Formula, graph: NamedGraph
) -> tuple[Formula, str] | None:
    best = None
    with np.errstate(all="ignore"):
        probes = probe([goal], graph.scope)
        for y in targets:
            short = product([Name(o) - y, inner])
            count = (
                probes(short)[0] / probes(goal)[0]
            )  # a mean over samples divides by their number
            if not 0.5 < count < 1e6 or abs(count - round(count)) > 1e-6:
                continue
            short = short / round(count)
            if probes.compare(short, goal).holds():
                return short, ""
            condition = find_condition(short, goal, probes, graph)
            if best is None and " + " in condition:  # the targets must sum to 1
                best = short, condition
    return best
