"""A replay: the stages of a plan, run forward and back over a batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..value import Value
from .plan import Plan
from .stages import MatrixProduct


class Replay:
    """A graph that runs on batches. Its parameters' numbers are the array `weights`."""

    def __init__(self, plan: Plan) -> None:
        self.weights, self._inputs, self._output = plan.weights, plan.inputs, plan.output
        self._stages, self._grad = plan.stages, np.zeros(len(plan.weights))
        self._backward = [stage for stage in reversed(plan.stages) if stage.live]
        self._copied = [
            (block, at) for block, at in plan.spans.items() if not isinstance(at, slice)
        ]

        # A layer whose weights nothing else uses writes their gradient straight into place.
        uses, self._added = np.zeros(len(plan.weights)), dict(plan.spans)
        for rows in plan.spans.values():
            uses[rows] += 1
        for stage in plan.stages:
            if isinstance(stage, MatrixProduct):
                rows = plan.spans.get(stage.sources[0])
                if isinstance(rows, slice) and uses[rows].max() == 1:
                    stage.into = self._grad[rows].reshape(stage.rows, -1)
                    del self._added[stage.sources[0]]

    def load(self, parameters: Sequence[Value]) -> None:
        """Take the parameters' present numbers."""
        self.weights[:] = [p._data for p in parameters]

    def forward(self, *batches: Any) -> Any:
        """The outputs, a row each, for batches that have a row per sample."""
        for block, batch in zip(self._inputs, batches):
            block.value = batch.T
        for block, rows in self._copied:
            block.value = self.weights[rows, None]
        for stage in self._stages:
            stage.grad = None
            stage.forward()
        if self._output.batched:
            return self._output.value
        return np.broadcast_to(self._output.value, (self._output.rows, len(batches[0])))

    def try_forward(self, *batches: Any) -> Any:
        """`forward`, or None if an operation failed. The scalar graph can then say which."""
        try:
            with np.errstate(all="raise", under="ignore"):
                outputs = self.forward(*batches)
        except FloatingPointError:
            return None
        return outputs if np.isfinite(outputs).all() else None

    def backward(self, seed: Any) -> Any:
        """After `forward`, the gradient of Σ seed·outputs. The next call overwrites the array."""
        if self._added:
            self._grad.fill(0)
            for block in self._added:
                block.grad = None
        if self._output.live:
            self._output.receive(seed)
        for stage in self._backward:
            stage.backward(stage.grad)
        for block, rows in self._added.items():
            np.add.at(self._grad, rows, block.grad[:, 0])
        return self._grad
