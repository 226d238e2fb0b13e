"""Guessing what slipped: each method proposes repairs of one kind. None is verified here."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import combinations, permutations
from itertools import product as choices
from typing import Any, NamedTuple

import numpy as np

from stepgrad.engine import Value, ops

from .edits import Site, plus, sites, substitute, times
from .formula import ONE, ZERO, Call, Derivative, Formula, Name, Number, joined, product
from .names import parts, split_copy
from .paths import Path, Paths
from .printing import Text
from .probes import Probes

MOST_NAMES, MOST_LINKS, MOST_PATHS = 40, 150, 64  # bounds on the search in a large network


class Repair(NamedTuple):
    """A changed formula, the kind of slip that it undoes, and that slip in words."""

    cause: str | None
    formula: Formula
    note: str


class Slips:
    """Repairs for `formula`, which should equal `truth`. Numbers are read from the `region`."""

    def __init__(
        self, formula: Formula, truth: Formula, probes: Probes, region: Any, paths: Paths | None
    ) -> None:
        self.formula, self.truth, self.probes, self.paths = formula, truth, probes, paths
        self.region, self.write, self.sites = region, Text(probes.scope), sites(formula)
        self.in_symbols = any(isinstance(part, Derivative) for part in formula.walk())

    def __iter__(self) -> Iterator[Repair]:
        """The repairs, likeliest and simplest first."""
        yield from self.signs()
        yield from self.constants()
        if self.in_symbols:  # here a wrong ∂z/∂b = 1 would pass for a missing factor
            yield from self.wrong_names()
        if self.paths:
            yield from self.missing_paths(self.paths)
            yield from self.missing_factors()
        if not self.in_symbols:
            yield from self.wrong_names()
        yield from self.extra_parts()

    def _at(self, formula: Formula) -> Any:
        return self.probes(formula)[self.region]

    def _where(self, site: Site) -> str:
        return "the formula" if site.parent is None else self.write(site.part)

    @cached_property
    def _ratios(self) -> list[tuple[Site, Any]]:
        """For each term, what it would have to be multiplied by at each point."""
        terms = [site for site in self.sites if site.is_term]
        without = [self._at(site.put(ZERO)) for site in terms]
        ours, theirs = self._at(self.truth), self._at(self.formula)
        return [(site, (ours - rest) / (theirs - rest)) for site, rest in zip(terms, without)]

    def signs(self) -> Iterator[Repair]:
        """The sign of the whole, of one term, or of a function's argument."""
        for site in self.sites:
            if site.is_term or (site.parent and site.parent.op not in (ops.MULTIPLY, ops.NEGATE)):
                what = "the whole formula" if site.parent is None else self.write(site.part)
                yield Repair("sign", site.put(-site.part), f"The sign of {what} is wrong.")
        for part in dict.fromkeys(s.part for s in self.sites if s.parent and s.part.args):
            flips = [-part, *(s.put(-s.part) for s in sites(part) if s.parent is part)]
            for flipped in flips if sum(s.part == part for s in self.sites) > 1 else []:
                note = f"A sign is wrong: {self.write(part)} should be {self.write(flipped)}."
                yield Repair("sign", substitute(self.formula, {part: flipped}), note)

    def constants(self) -> Iterator[Repair]:
        """A constant factor on a term, or one number that is off."""
        named = [f for f in self._factors if isinstance(f, Name) and np.ptp(self._at(f)) == 0]
        for site, ratio in self._ratios:
            finite = ratio[np.isfinite(ratio)]
            if len(finite) and _same(ratio, middle := np.median(finite)) and abs(middle) > 1e-9:
                if abs(middle) != 2 and any(_same(ratio, self._at(name)) for name in named):
                    continue  # better told as the factor with that name
                factor = _nice(middle)
                note = (
                    f"A constant is off: {self._where(site)} needs a factor {self.write(factor)}."
                )
                yield Repair("constant", site.put(product([factor, site.part])), note)
        for site in self.sites:
            if isinstance(site.part, Number) and site.parent and site.parent.op is not ops.MULTIPLY:
                n = site.part.value
                for new in map(Number, (n - 1, n + 1, 2 * n, n / 2)):
                    note = (
                        f"A constant is off: {self.write(site.part)} should be {self.write(new)}."
                    )
                    yield Repair("constant", site.put(new), note)

    @cached_property
    def _factors(self) -> dict[Formula, str]:
        """What the chain rule multiplies by on the way, each with what to call it."""
        if not self.paths:
            return {}
        graph, found = self.paths.graph, dict[Formula, str]()
        links = self.paths.links[-MOST_LINKS:]
        for child, parent in links:
            symbol, slope = Derivative.of(child, parent, direct=True), graph.slope(child, parent)
            about = f"{self.write(symbol)} = {self.write(slope)}"
            if slope.op is ops.STEP:
                about = f"the ReLU gate {about}"
            found.setdefault(symbol if self.in_symbols else slope, about)
        inner = [n for child in dict(links) for n in graph.folded(child) if n.operands]
        for node in inner[:MOST_LINKS]:
            for _, slope in graph.operand_slopes(node):
                written = self.write(graph.definition(node))
                found.setdefault(slope, f"{self.write(slope)}, the slope of {written}")
                if node.op.kink:
                    found[slope] = f"the {gate_name(node)} gate {self.write(slope)}"
        for child, parent in links:
            whole = f"part of {self.write(Derivative.of(child, parent))}"
            for term in graph.terms(child, parent):
                for piece in (term.args[0] if term.op is ops.NEGATE else term).args:
                    found.setdefault(piece, f"{self.write(piece)}, {whole}")
        return found

    def missing_factors(self) -> Iterator[Repair]:
        """One local derivative left out of a term, or several that follow each other."""
        assert self.paths
        pool = dict(self._factors)
        graph = self.paths.graph
        for path in self._listed:
            links = path.links()
            for start, end in combinations(range(min(len(links), 8) + 1), 2):
                run = product(graph.slope(*link) for link in links[start:end])
                symbols = self.write(joined(ops.MULTIPLY, path.factors()[start:end]))
                pool.setdefault(run, f"{symbols} = {self.write(run)}")
        for node in list(self.paths.children)[1:-1][:MOST_NAMES]:
            for whole in (Derivative.of(graph.output, node), Derivative.of(node, self.paths.start)):
                pool.setdefault(whole, self.write(whole))
        values = {factor: self._at(factor) for factor in pool if not factor.is_numeric()}
        for site, ratio in self._ratios:
            for factor in values:
                if _same(ratio, values[factor]):
                    where = "" if site.parent is None else f" from {self.write(site.part)}"
                    note = f"A factor is missing{where}: {pool[factor]}."
                    yield Repair("missing-factor", site.put(times(site.part, factor)), note)
        terms = [site for site in self.sites if site.parent is self.formula and site.is_term]
        if (
            terms and len(terms) <= 4
        ):  # each term may lack its own factor, as with σ′ of each output
            yield from self._factor_in_each(values, pool)

    def _factor_in_each(
        self, values: dict[Formula, Any], pool: dict[Formula, str]
    ) -> Iterator[Repair]:
        terms, picked = self.formula.args, []
        shares = [self._at(formula) for _, formula in self._routes]
        for term in terms:
            mine = self._at(term)
            fits = (f for f in values for share in shares if _same(mine * values[f], share))
            picked.append(ONE if any(_same(mine, share) for share in shares) else next(fits, ONE))
        if missing := [pool[factor] for factor in dict.fromkeys(picked) if factor != ONE]:
            fixed = [term if f == ONE else times(term, f) for term, f in zip(terms, picked)]
            note = f"Factors are missing: {'; '.join(missing)}."
            yield Repair("missing-factor", Call(ops.ADD, *fixed), note)

    @cached_property
    def _listed(self) -> list[Path]:
        few = self.paths and self.paths.total <= MOST_PATHS and len(self.paths.links) <= MOST_LINKS
        return list(self.paths) if self.paths and few else []

    @cached_property
    def _routes(self) -> list[tuple[Path, Formula]]:
        """Each path's share of the gradient. A name used twice in one definition gives two."""
        routes = []
        for path in self._listed:
            assert self.paths
            terms = [self.paths.graph.terms(*link) for link in path.links()]
            for _, factors in zip(range(MOST_PATHS), choices(*terms)):
                whole = self.in_symbols and all(len(options) == 1 for options in terms)
                routes.append((path, product(path.factors() if whole else factors)))
        return routes[: 4 * MOST_PATHS]

    def missing_paths(self, paths: Paths) -> Iterator[Repair]:
        """The terms of one or more paths left out of the sum."""
        gap, show = self._at(self.truth) - self._at(self.formula), paths.graph.show
        if not self._routes:
            for node in list(paths.children)[1:-1][:MOST_LINKS]:
                flow = Derivative.of(paths.graph.output, node) * Derivative.of(node, paths.start)
                if _same(gap, self._at(flow)):
                    note = f"The paths through {show(node)} are missing."
                    yield Repair("missing-path", plus(self.formula, [flow]), note)
            return
        shares = np.array([self._at(formula) for _, formula in self._routes])
        groups = [*np.eye(len(shares), dtype=bool)]
        for node in paths.children:
            groups.append(np.array([node in set(path.nodes) for path, _ in self._routes]))
        groups += [~group for group in groups]
        scaled = np.vstack([shares, gap]) / abs(shares).sum(axis=0)
        scaled = scaled[:, np.isfinite(scaled).all(axis=0)]
        groups.append(np.linalg.lstsq(scaled[:-1].T, scaled[-1])[0] > 0.5)
        for group in groups:
            if group.any() and not group.all() and _same(gap, shares[group].sum(axis=0)):
                lost = [route for route, chosen in zip(self._routes, group) if chosen]
                kept = {path for (path, _), chosen in zip(self._routes, group) if not chosen}
                listed = "; ".join(dict.fromkeys(str(path) for path, _ in lost[:6]))
                note = (
                    f"A path is missing: {listed}."
                    if len(lost) == 1
                    else f"Paths are missing: {listed}."
                )
                if all(path in kept for path, _ in lost):
                    note = f"A name is used more than once along {listed}, and a path is missing."
                yield Repair("missing-path", plus(self.formula, [f for _, f in lost]), note)

    @cached_property
    def _nodes(self) -> list[Value]:
        scope = self.probes.scope
        return [node for node in self.probes.order if scope.is_named(node)]

    def _stand_ins(self, name: Name) -> list[Formula]:
        """What may have been meant by a name: others like it first."""
        scope, node = self.probes.scope, name.node
        mine = parts(split_copy(scope.name(node))[0])

        def distance(other: Value) -> int:
            theirs = parts(split_copy(scope.name(other))[0])
            linked = other in set(node.operands) or node in set(other.operands[:8])
            return (
                0 if linked else sum(a != b for a, b in zip(mine, theirs)) + (mine[0] != theirs[0])
            )

        names = [Name(n) for n in sorted(self._nodes, key=distance)[:MOST_NAMES] if n is not node]
        return [*names, *self._unnamed]

    @cached_property
    def _unnamed(self) -> list[Formula]:
        """Activations and their inputs that have no name, as in σ(w·x)."""
        if not self.paths:
            return []
        graph = self.paths.graph
        units = [n for n in graph.order if len(n.operands) == 1 and n.op is not ops.NEGATE]
        found = (graph.formula(x) for node in units[:MOST_NAMES] for x in (node, *node.operands))
        return [formula for formula in dict.fromkeys(found) if isinstance(formula, Call)]

    def wrong_names(self) -> Iterator[Repair]:
        """One name for another: in one place, throughout a term, or as a slip of the index."""
        ours = self._at(self.truth)
        for site, changes in self._renamings():
            formula = site.put(substitute(site.part, changes))
            if _same(self._at(formula), ours):
                told = (f"{self.write(a)} should be {self.write(b)}" for a, b in changes.items())
                inside = site.parent if site.part in changes else site.part
                where = f" in {self.write(inside)}" if inside and site.parent else ""
                yield Repair("wrong-name", formula, f"Wrong name{where}: {' and '.join(told)}.")

    def _renamings(self) -> Iterator[tuple[Site, dict[Formula, Formula]]]:
        names: dict[Formula, list[Formula]] = {
            s.part: self._stand_ins(s.part) for s in self.sites if isinstance(s.part, Name)
        }
        for site in self.sites:
            used = [part for part in site.part.walk() if part in names]
            for name in dict.fromkeys(used):
                if site.part == name or used.count(name) > 1:
                    yield from ((site, {name: other}) for other in names[name])
            if isinstance(site.part, Derivative) and self.paths:
                for link in self.paths.links[-MOST_LINKS:]:
                    yield site, {site.part: Derivative.of(*link)}
            elif (
                site.part.op and site.part.op.name.isidentifier() and site.part.op is not ops.NEGATE
            ):
                yield self.sites[0], {site.part: site.part.args[0]}  # σ(o) where o is meant
        for a, b in combinations(list(names)[:12], 2):
            yield self.sites[0], {a: b, b: a}
        scope = self.probes.scope
        by_parts: dict[Any, Formula] = {parts(scope.name(node)): Name(node) for node in self._nodes}
        spelled = {name: key for key, name in by_parts.items()}
        for site in (site for site in self.sites if site.is_term and site.part.args):
            used = [part for part in dict.fromkeys(site.part.walk()) if part in spelled]
            for old, new in permutations("0123", 2):
                moved = {n: spelled[n]._replace(sub=spelled[n].sub.replace(old, new)) for n in used}
                changes = {n: by_parts[k] for n, k in moved.items() if by_parts.get(k, n) != n}
                for pair in combinations(changes.items(), 2) if len(changes) <= 6 else ():
                    yield site, dict(pair)
                if len(changes) > 2:
                    yield site, dict(changes)

    def extra_parts(self) -> Iterator[Repair]:
        """A factor or a term too many. It has no cause of its own, but the repair helps."""
        for site in self.sites:
            if site.parent and site.parent.op in (ops.ADD, ops.MULTIPLY):
                kind, neutral = ("term", ZERO) if site.is_term else ("factor", ONE)
                formula = site.put(neutral).rewrite(_drop_neutral)
                yield Repair(None, formula, f"The {kind} {self.write(site.part)} does not belong.")


def gate_name(node: Value) -> str:
    """What to call a piecewise operation."""
    return {ops.RELU: "ReLU", ops.MAXIMUM: "max (ReLU)"}.get(node.op, node.op.name)


def _drop_neutral(part: Formula) -> Formula:
    neutral = {ops.ADD: ZERO, ops.MULTIPLY: ONE}
    if part.op is None or part.op not in neutral:
        return part
    return joined(part.op, [arg for arg in part.args if arg != neutral[part.op]])


def _same(a: Any, b: Any) -> bool:
    """Whether two rows of numbers mostly agree. It only picks what is worth verifying."""
    gap = abs(a - b)
    close = np.count_nonzero(gap <= 1e-6 * abs(b))
    return bool(close and close >= 0.7 * np.count_nonzero(gap == gap))


def _nice(number: float) -> Formula:
    fraction = Fraction(number).limit_denominator(1000)
    if abs(fraction - number) > 1e-9 * abs(number):
        return Number(float(f"{number:.12g}"))
    return product([Number(fraction.numerator)], [Number(fraction.denominator)])
