"""One training job, done by each library in float64 from the same weights, without shuffling.

Each function builds its model, trains it, and returns a function that predicts.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from sklearn.neural_network import MLPClassifier, MLPRegressor

from stepgrad import nn

jax.config.update("jax_enable_x64", True)
torch.set_default_dtype(torch.float64)
Predict = Callable[[Any], Any]


@dataclass
class Job:
    """A classifier (softmax, cross-entropy), or with one output a regression (squared error)."""

    title: str
    X: Any
    Y: Any
    hidden: list[int]
    epochs: int
    batch: int
    adam: bool = False
    activation: str = "relu"

    def __post_init__(self) -> None:
        self.sizes = [self.X.shape[1], *self.hidden, self.Y.shape[1]]
        self.classes = self.sizes[-1] > 1
        self.lr = 0.003 if self.adam else 0.03
        self.spans = [slice(i, i + self.batch) for i in range(0, len(self.X), self.batch)]

    def model(self) -> nn.MLP:
        """stepgrad's model, whose starting weights all the peers copy."""
        output = "softmax" if self.classes else "identity"
        return nn.MLP(self.sizes[0], self.sizes[1:], self.activation, output, seed=0)

    @cached_property
    def state(self) -> dict[str, Any]:
        """The starting weights."""
        return self.model().state_dict()

    def layers(self) -> list[list[Any]]:
        """A fresh [weights (from, to), biases] for each layer."""
        arrays = [array.T.copy() for array in self.state.values()]
        return [arrays[i : i + 2] for i in range(0, len(arrays), 2)]


def with_stepgrad(job: Job) -> Predict:
    """nn.fit."""
    model = job.model()
    optimizer = (nn.Adam if job.adam else nn.SGD)(model.parameters(), lr=job.lr)
    nn.fit(model, job.X, job.Y, None, optimizer, job.epochs, job.batch, False, progress=False)
    return model.predict


def with_sklearn(job: Job) -> Predict:
    """MLPClassifier or MLPRegressor, with our starting weights and no early stop."""
    start = iter(job.layers())

    class Model(MLPClassifier if job.classes else MLPRegressor):  # type: ignore[misc]
        def _init_coef(self, *_: Any) -> Any:
            self.out_activation_ = "softmax" if job.classes else "identity"  # also for two classes
            return next(start)

    halved = not job.classes and not job.adam  # its squared error has a factor ½
    model = Model(
        hidden_layer_sizes=job.hidden, activation=job.activation, alpha=0, batch_size=job.batch,
        solver="adam" if job.adam else "sgd", learning_rate_init=job.lr * (1 + halved), momentum=0,
        max_iter=job.epochs, shuffle=False, n_iter_no_change=job.epochs, nesterovs_momentum=False,
    )  # fmt: skip
    with warnings.catch_warnings(action="ignore"):
        model.fit(job.X, job.Y)
    return model.predict_proba if job.classes else model.predict  # type: ignore[no-any-return]


def with_torch(job: Job) -> Predict:
    """nn.Sequential loaded from our state_dict, with fused optimisers and no DataLoader."""
    activation = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}[job.activation]
    parts = [
        part for shape in pairwise(job.sizes) for part in (torch.nn.Linear(*shape), activation())
    ]
    model = torch.nn.Sequential(*parts[:-1])
    model.load_state_dict({key: torch.tensor(array) for key, array in job.state.items()})
    rule = torch.optim.Adam if job.adam else torch.optim.SGD
    optimizer = rule(model.parameters(), lr=job.lr, fused=True)
    X, Y = torch.tensor(job.X), torch.tensor(job.Y.argmax(axis=1) if job.classes else job.Y)
    loss = torch.nn.functional.cross_entropy if job.classes else torch.nn.functional.mse_loss
    batches = [(X[span], Y[span]) for span in job.spans]
    for _ in range(job.epochs):
        for x, y in batches:
            optimizer.zero_grad()
            loss(model(x), y).backward()
            optimizer.step()

    @torch.no_grad()
    def predict(X: Any) -> Any:
        out = model(torch.from_numpy(X))
        return (out.softmax(1) if job.classes else out).numpy()

    return predict


def jax_loop(job: Job) -> tuple[Callable[[], Any], Callable[[Any, Any], Any]]:
    """The whole training run as one jitted function, and a jitted prediction."""
    activation = {"relu": jax.nn.relu, "tanh": jnp.tanh}[job.activation]

    def forward(layers: Any, x: Any) -> Any:
        for weights, biases in layers[:-1]:
            x = activation(x @ weights + biases)
        return x @ layers[-1][0] + layers[-1][1]

    def loss(layers: Any, x: Any, y: Any) -> Any:
        out = forward(layers, x)
        return (-y * jax.nn.log_softmax(out) if job.classes else (out - y) ** 2).sum() / len(x)

    def step(state: Any, batch: Any) -> Any:
        layers, mean, square, t = state
        change = grads = jax.grad(loss)(layers, *batch)
        if job.adam:
            mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, grads)
            square = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, square, grads)
            change = jax.tree.map(
                lambda m, v: m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8), mean, square
            )
        return (
            jax.tree.map(lambda w, c: w - job.lr * c, layers, change),
            mean,
            square,
            t + 1,
        ), None

    @jax.jit
    def train(layers: Any, X: Any, Y: Any) -> Any:
        whole = len(X) // job.batch * job.batch

        def epoch(_: Any, state: Any) -> Any:
            batches = [a[:whole].reshape(-1, job.batch, a.shape[1]) for a in (X, Y)]
            state = jax.lax.scan(step, state, batches)[0]
            return step(state, (X[whole:], Y[whole:]))[0] if whole < len(X) else state

        zeros = jax.tree.map(jnp.zeros_like, layers)
        return jax.lax.fori_loop(0, job.epochs, epoch, (layers, zeros, zeros, 1.0))[0]

    predict = jax.jit(lambda p, x: jax.nn.softmax(forward(p, x)) if job.classes else forward(p, x))
    return lambda: jax.block_until_ready(train(job.layers(), job.X, job.Y)), predict


def with_jax(job: Job) -> Predict:
    """Compile and run."""
    train, predict = jax_loop(job)
    layers = train()
    return lambda X: np.asarray(predict(layers, X))


def with_numpy(job: Job) -> list[list[Any]]:
    """Backprop written out for a ReLU classifier with SGD. Like `fit`, it keeps the loss."""
    layers, losses = job.layers(), []
    for _ in range(job.epochs):
        for span in job.spans:
            inputs, y = [job.X[span]], job.Y[span]
            for weights, biases in layers[:-1]:
                inputs.append(np.maximum(inputs[-1] @ weights + biases, 0))
            z = inputs[-1] @ layers[-1][0] + layers[-1][1]
            z -= z.max(axis=1, keepdims=True)
            log_p = z - np.log(np.exp(z).sum(axis=1, keepdims=True))
            losses.append(-(y * log_p).sum())
            delta = (np.exp(log_p) - y) / len(y)
            for layer, x in zip(layers[::-1], inputs[::-1]):
                by_weights, by_biases = x.T @ delta, delta.sum(axis=0)
                if layer is not layers[0]:
                    delta = (delta @ layer[0].T) * (x > 0)
                layer[0] -= job.lr * by_weights
                layer[1] -= job.lr * by_biases
    return layers
