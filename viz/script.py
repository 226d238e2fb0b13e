"""What the stepper's page plays for one view: each step's words, and what it changes on screen.

A frame has `kind`, `symbols`, `numbers` and `reason` to show, the keys of shapes to `light`, and
`set`: [key, part, text] for a label, or [key, "state", state]. Every number is worked out here.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from stepgrad.engine import Value
from stepgrad.formulas import Explanation, NamedGraph, show_number

from .diagram import Box, Diagram, grad_text, number, printable
from .records import Step

Frame = dict[str, Any]
MOST_EXPLAINED = 150  # operations up to which a click gives a node's whole derivation


class Script:
    """The frames for one diagram."""

    def __init__(self, diagram: Diagram, graph: NamedGraph) -> None:
        self.diagram, self.graph = diagram, graph
        self.keys = {box: f"n{i}" for i, box in enumerate(diagram.boxes)}
        self.shows = {box.node: box for box in diagram.boxes if box.node is not None}
        self.holds = {node: self.keys[box] for box in diagram.boxes for node in box.members}
        self.edges: dict[tuple[int, int], list[str]] = defaultdict(list)
        for i, arrow in enumerate(diagram.arrows):
            for parent, child in arrow.links:
                self.edges[id(parent), id(child)].append(f"e{i}")

    def data(self, steps: Sequence[Step], detailed: bool, texts: "Derivations") -> dict[str, Any]:
        """Everything that the page needs. Without `detailed`, a whole box is one step."""
        frames = self._frames(steps) if detailed else [*self._box_frames(), *self._last(steps)]
        arrows = self.diagram.arrows
        return {
            "name": self.diagram.view,
            "track": "boxes" if not detailed else "ops" if self.diagram.view == "ops" else "names",
            "frames": [self._start(), *frames],
            "edges": [[self.keys[arrow.source], self.keys[arrow.target]] for arrow in arrows],
            "derivations": {key: texts.place(box, self.graph) for box, key in self.keys.items()},
        }

    def _head(self, box: Box, value: float) -> list[str]:
        return [self.keys[box], "head", printable(f"{box.name} = {number(value)}")]

    def _start(self) -> Frame:
        changes = []
        for box, key in self.keys.items():
            computed = box.kind in ("node", "output", "folded") and self.diagram.view != "layers"
            changes += [
                [key, "grad", "grad ?"],
                [key, "state", "waiting" if computed else "unreached"],
            ]
            if box.node is not None and box.node.operands:
                changes.append([key, "head", printable(f"{box.name} = ?")])
        changes += [[f"e{i}", "state", "unreached"] for i in range(len(self.diagram.arrows))]
        words = "The inputs are given. The forward pass computes the rest."
        return {"kind": "start", "symbols": words, "reason": self.graph.notice, "set": changes}

    def _frames(self, steps: Iterable[Step]) -> list[Frame]:
        frames = []
        taken: dict[tuple[int, int], int] = defaultdict(int)
        for step in steps:
            numbers = step.text[len(step.symbols) :].strip()
            frame: Frame = {"kind": step.kind, "symbols": step.symbols, "numbers": numbers}
            box, changes = self.shows.get(step.node), []
            light = [self.holds[step.node]] if step.node in self.holds else []
            if step.kind == "forward":
                parents = self.graph.parents(step.node)
                light += [
                    key for p in parents for key in self.edges.get((id(p), id(step.node)), [])
                ]
            if step.kind in ("forward", "update") and box:
                changes += [self._head(box, step.value)]
                changes += [[self.keys[box], "state", "unreached"]] * (step.kind == "forward")
            if step.kind == "backward":
                link = id(step.node), id(step.child)
                edges = self.edges.get(link, [])[taken[link] :][:1]
                taken[link] += 1
                light += edges + [self.holds[n] for n in [step.child] if n in self.holds]
                changes += [[key, "state", "reached"] for key in edges]
                frame |= {"reason": step.reason, "quiz": _quiz(step)}
            if step.kind in ("seed", "backward") and box and step.grad is not None:
                badge = f"{step.part} of {step.parts}" if step.state == "partial" else ""
                parts = {"grad": grad_text(step.grad, step.state == "blocked"), "badge": badge}
                changes += [
                    [self.keys[box], *part] for part in (parts | {"state": step.state}).items()
                ]
            if step.kind == "update":
                labels = self._weight_labels(step)
                changes, light = changes + labels, light + [key for key, *_ in labels]
            if step.kind == "loss":
                changes += self._new_values(step)
                frame["reason"] = "The gradients shown are still those from before the update."
            frames.append(frame | {"light": light, "set": changes})
        return frames

    def _weight_labels(self, step: Step) -> list[list[str]]:
        """In the network view a weight is the label of an edge."""
        if self.diagram.view != "network":
            return []
        keys = self.edges.get((id(step.node), id(self.graph.children[step.node][0])), [])
        labels = {key: self.diagram.arrows[int(key[1:])].label.rpartition(" ") for key in keys}
        return [
            [key, "slope", "".join(old[:2]) + number(step.value)] for key, old in labels.items()
        ]

    def _new_values(self, step: Step) -> list[list[str]]:
        computed = (box for node, box in self.shows.items() if not self.graph.is_literal(node))
        return [self._head(box, step.values[box.node]) for box in computed if box.node is not None]

    def _box_frames(self) -> list[Frame]:
        forward, backward = [], []
        for box, key in self.keys.items():
            texts = dict[str, str](reversed(box.lines))
            entering = [
                f"e{i}" for i, arrow in enumerate(self.diagram.arrows) if arrow.target is box
            ]
            if entering:
                changes = [[key, "head", texts.get("head", "")], [key, "state", "unreached"]]
                words = {"symbols": f"Compute {box.name}:", "numbers": texts.get("head", "")}
                forward.append({"kind": "forward", **words, "light": [key], "set": changes})
            changes = [[key, "grad", texts.get("grad", "")], [key, "state", box.state or "final"]]
            changes += [[edge, "state", "reached"] for edge in entering]
            words = {
                "symbols": f"The gradient reaches {box.name}",
                "numbers": f"→ {texts['grad']}" if "grad" in texts else "",
            }
            backward.append({"kind": "backward", **words, "light": [key], "set": changes})
        return forward + backward[::-1]

    def _last(self, steps: Sequence[Step]) -> list[Frame]:
        """The update of all parameters as one frame, and the new loss."""
        if not steps or steps[-1].kind != "loss":
            return []
        count = f"{len(steps) - 1:,} parameters move against their gradients"
        example = {"reason": f"For one: {steps[0].text}"}
        return [{"kind": "update", "symbols": count, **example}, *self._frames(steps[-1:])]


class Derivations:
    """What a click on a box shows. The views of a page share these texts."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._places: dict[Box | Value, int] = {}

    def place(self, box: Box, graph: NamedGraph) -> int:
        """Where in `texts` this box's derivation is."""
        about = box if box.node is None else box.node
        if about not in self._places:
            self._places[about] = len(self.texts)
            self.texts.append(_derivation(box, graph))
        return self._places[about]


def _derivation(box: Box, graph: NamedGraph) -> str:
    node = box.node
    if node is None:
        return "\n".join(line.text for line in box.lines)
    if node not in graph.grads:
        return f"{box.name} is a constant."
    if len(graph.order) <= MOST_EXPLAINED and (graph.scope.is_named(node) or not node.operands):
        return str(Explanation(graph.output, node, graph.scope))
    top, children = graph.show(graph.output), graph.children[node]
    terms = [f"∂{top}/∂{c} · ∂{c}/∂{box.name}" for c in map(graph.show, children[:4])]
    middle = " + ".join(terms + [f"… ({len(children)} terms)"] * (len(children) > 4))
    return " = ".join(filter(None, [f"∂{top}/∂{box.name}", middle, show_number(graph.grads[node])]))


def _quiz(step: Step) -> dict[str, Any]:
    """The question before a backward step. Answers from the picture's rounded numbers pass."""
    grad, share = step.grad or 0.0, step.share or 0.0
    asked = step.symbols.partition(" += ")[0] + " so far" * (step.state == "partial")
    room = 0.01 * abs(share) + max(0.01 * abs(grad), 1.001 * abs(float(f"{grad:.2g}") - grad))
    return {"ask": f"{asked} =", "answer": grad, "share": share, "room": room}
