"""Timing, and printing tables."""

import gc
import time
from collections.abc import Callable
from statistics import median
from typing import Any


def race(*runners: Callable[[], Any], rounds: int = 5, rest: float = 0) -> list[tuple[float, Any]]:
    """Each runner's median seconds and its result. They take turns, with the collector on.

    `rest` lets one library's worker threads go idle before the next is timed.
    """
    times: list[list[float]] = [[] for _ in runners]
    results: list[Any] = [None] * len(runners)
    for _ in range(rounds):
        for i, run in enumerate(runners):
            results[i] = None
            gc.collect()
            time.sleep(rest)
            start = time.perf_counter()
            results[i] = run()
            times[i].append(time.perf_counter() - start)
    return list(zip(map(median, times), results))


def duration(seconds: float) -> str:
    """Three digits, in a unit that suits."""
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def heading(title: str, *columns: str) -> None:
    """Start a table."""
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: str | float) -> None:
    """One row. A float is a time in seconds."""
    print("|", " | ".join(c if isinstance(c, str) else duration(c) for c in cells), "|", flush=True)
