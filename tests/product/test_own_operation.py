import math
import pickle

import numpy as np
import pytest

from stepgrad import Value, Worksheet, check, define_op, draw, explain, grad, gradcheck, nn, steps

cube = define_op("cube", lambda m, x: x**3, lambda m, out, x: 3 * x**2)
leaky = define_op(
    "leaky", lambda m, x: x if x > 0 else x / 10, lambda m, out, x: 1 if x > 0 else 0.1
)
erf = define_op(
    "erf", lambda m, x: math.erf(x), lambda m, out, x: 2 / math.sqrt(math.pi) * math.exp(-x * x)
)
hypot = define_op(
    "hypot",
    lambda m, a, b: m.sqrt(a * a + b * b),
    lambda m, out, a, b: a / out,
    lambda m, out, a, b: b / out,
)


@pytest.mark.parametrize("f", [cube, leaky, erf])
def test_it_works_wherever_a_built_in_one_does(f, tmp_path):
    x = Value(-0.7)
    y = f(2 * x)
    assert gradcheck(y) and check(y, x, explain(y, x).formula)
    assert check(y, x, f"{f.__name__}'(2x)").cause == "constant"
    assert f.__name__ in draw(y).svg and steps(y)[-1].grad == explain(y, x).value
    assert pickle.loads(pickle.dumps(y)).op is y.op
    assert Worksheet(f"x = -1.4, y = {f.__name__}(x)").output.data == y.data

    model, X = nn.MLP(1, [3, 1], f, seed=0), np.linspace(-1, 1, 5)
    (sum(nn.mse(model([x]), x) for x in X) / 5).backward()
    expected = [p.data - 0.01 * p.grad for p in model.parameters()]
    assert nn.fit(model, X, X, optimizer=nn.SGD(model.parameters(), 0.01), epochs=1).replayed
    nn.save(model, tmp_path / "m.json")
    assert [p.data for p in nn.load(tmp_path / "m.json").parameters()] == pytest.approx(expected)


def test_it_has_higher_derivatives_and_may_take_two_operands():
    a, b = Value(3.0), Value(4.0)
    r = hypot(a, b)
    assert grad(grad(cube(a), a), a).data == 18
    assert grad(grad(r, a), a).data == pytest.approx(16 / 125)
    assert explain(r, a).formula == "a/r"


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(ValueError, match="name of its own"):
        define_op("exp", lambda m, x: x, lambda m, out, x: 1)
