"""Each benchmark races this library against its peers in one run, on equal threads.

pytest tests/benchmarks [-k NAME] [--write-docs]
"""

import re
import time
from collections import defaultdict
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
SECONDS_EACH = 0.6
ROWS = defaultdict(list)


def pytest_addoption(parser):
    parser.addoption("--write-docs", action="store_true", help="put the tables into docs/benchmarks.md")


def timed(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def best_time(function):
    """The best of as many runs as fit in SECONDS_EACH, after one that pays for compilation and caches."""
    function()
    times = [timed(function)]
    while sum(times) < SECONDS_EACH:
        times.append(timed(function))
    return min(times)


def duration(seconds):
    scale, unit = next((s, u) for s, u in [(1, "s"), (1e-3, "ms"), (1e-6, "µs")] if seconds >= s or u == "µs")
    return f"{seconds / scale:.3g} {unit}"


@pytest.fixture
def race(benchmark):
    """race(table, case, ours, {peer: function}, threads=1, note=lambda our_seconds: text) adds a row to a table."""

    def run(table, case, ours, peers, threads=1, note=None):
        import numba

        numba.set_num_threads(threads)
        with threadpool_limits(threads):
            ours()
            benchmark.pedantic(ours, rounds=max(2, min(2000, int(SECONDS_EACH / timed(ours)))))
            times = {name: best_time(function) for name, function in peers.items()}
        own = benchmark.stats.stats.min
        benchmark.extra_info.update(times)
        row = {"Case": case, "Threads": str(threads), "mlmts": duration(own)}
        if times:
            fastest = min(times, key=times.get)
            ratio = times[fastest] / own
            row |= {
                "Fastest peer": f"{fastest}, {duration(times[fastest])}",
                "Speed-up": f"{ratio:.2f}x" if ratio < 3 else f"{ratio:.1f}x" if ratio < 100 else f"{ratio:,.0f}x",
            }
        ROWS[table].append(row | ({"Note": note(own)} if note else {}))

    return run


def markdown(rows):
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def pytest_terminal_summary(terminalreporter, config):
    for table, rows in ROWS.items():
        terminalreporter.write_line(f"\n{table}\n{markdown(rows)}")
        if config.getoption("--write-docs"):
            opening, closing = f"<!-- table: {table} -->", "<!-- end -->"
            page, found = re.subn(
                f"{re.escape(opening)}.*?{closing}",
                f"{opening}\n{markdown(rows)}\n{closing}",
                PAGE.read_text(),
                flags=re.S,
            )
            PAGE.write_text(page if found else f"{page}\n## {table}\n\n{opening}\n{markdown(rows)}\n{closing}\n")
