"""Each benchmark races this library against its peers in one run, on equal threads.

pytest tests/benchmarks [-k NAME] [--write-docs]
"""

from collections import defaultdict

import numba
import pytest
from threadpoolctl import threadpool_limits

from tests.benchmarks.headlines import write_headlines
from validation.tables import DOCS, duration, markdown, times, write_block
from validation.timing import timed

SECONDS_EACH = 0.6
PAGES = {"Accuracy": "metrics.md", "FastDTW": "warping.md"}  # all other tables are in benchmarks.md
PAGES["Accuracy with gaps"] = "metrics.md"
PAGES |= dict.fromkeys(["UEA accuracy", "UCR accuracy", "Ensemble cost"], "classification.md")
PAGES |= dict.fromkeys(["Forecast accuracy", "Forecast coverage"], "forecasting.md")
PAGES |= dict.fromkeys(["Change point accuracy", "Change points on SKAB", "False changes"], "change-points.md")
PAGES["Change points on TCPD"] = "change-points.md"
PAGES["Anomaly trial"] = "motifs.md"
ROWS = defaultdict(list)


def pytest_addoption(parser):
    parser.addoption("--write-docs", action="store_true", help="put the tables into the pages under docs/")


def peer_time(function):
    """The best of at least two runs, since the first may pay for compilation."""
    seconds = [timed(function), timed(function)]
    while sum(seconds[1:]) < SECONDS_EACH:
        seconds.append(timed(function))
    return min(seconds)


@pytest.fixture
def report():
    """report(table, {column: text}) adds a row to a table."""
    return lambda table, row: ROWS[table].append({column: str(cell) for column, cell in row.items()})


@pytest.fixture
def race(benchmark, report):
    """race(table, case, ours, {peer: function}, threads=1, note=lambda our_seconds: text) adds a row to a table."""

    def run(table, case, ours, peers, threads=1, note=None):
        numba.set_num_threads(threads)
        ours()  # loads the libraries whose threads are about to be limited
        with threadpool_limits(threads):
            benchmark.pedantic(ours, rounds=max(1, min(2000, int(SECONDS_EACH / (first := timed(ours))))))
            seconds = {name: peer_time(function) for name, function in peers.items()}
        own = min(first, benchmark.stats.stats.min)
        benchmark.extra_info.update(seconds)
        row = {"Case": case, "Threads": threads, "mlmts": duration(own)}
        if seconds:
            fastest = min(seconds, key=seconds.get)
            row["Fastest peer"] = f"{fastest}, {duration(seconds[fastest])}"
            row["Speed-up"] = times(seconds[fastest] / own)
        report(table, row | ({"Note": note(own)} if note else {}))

    return run


def pytest_terminal_summary(terminalreporter, config):
    for table, rows in ROWS.items():
        terminalreporter.write_line(f"\n{table}\n{markdown(rows)}")
        if config.getoption("--write-docs"):
            write_block(DOCS / PAGES.get(table, "benchmarks.md"), table, markdown(rows))
    if config.getoption("--write-docs"):
        write_headlines()
