"""The README's figures, read from the manual's tables. `python -m tests.benchmarks.headlines` rewrites them."""

import re
from statistics import median

from validation.tables import DOCS, markdown, write_block

README = DOCS.parent / "README.md"


def block(table, page):
    return (DOCS / page).read_text(encoding="utf-8").partition(f"<!-- table: {table} -->")[2].partition("<!-- end")[0]


def rows(table, pattern, page="benchmarks.md"):
    """The rows whose first cell matches, of the first table in the block of this name."""
    lines = re.search(r"(^\|.*\n)+", block(table, page), re.M)[0].splitlines()
    header, _, *body = ([cell.strip("* ") for cell in line[1:-1].split("|")] for line in lines)
    return [dict(zip(header, cells, strict=True)) for cells in body if re.search(pattern, cells[0])]


def speed_ups(table, pattern="", peer=""):
    found = [row["Speed-up"] for row in rows(table, pattern) if peer in row.get("Fastest peer", "")]
    return sorted(float(ratio[:-1].replace(",", "")) for ratio in found if ratio)


def span(table, pattern="", peer=""):
    """The least and the greatest speed-up of these rows, rounded down."""
    found = speed_ups(table, pattern, peer)
    return " to ".join(dict.fromkeys(f"{int(ratio):,}x" for ratio in (found[0], found[-1])))


def headlines():
    against_r = speed_ups("Against R", "dis_")
    jobs = [
        ("All pairs by DTW, 1 to 6 channels", "the fastest of aeon, tslearn and dtaidistance", span("DTW, all pairs")),
        ("1-NN by DTW", "the faster of aeon and tslearn", span("Classification, outliers and forecasting", "1-NN")),
        ("Soft-DTW, all pairs", "the faster of aeon and tslearn", span("Soft-DTW and GAK", "^`soft_dtw`")),
        ("Matrix profile, windows of 100", "pyscamp", span("Matrix profile", "length 100$", "pyscamp")),
        ("k-means by DTW", "tslearn", span("Clustering", "DTW k-means")),
        (
            f"The {len(against_r)} distances of R's mlmts",
            "R, on its one thread to our two",
            f"at least {int(against_r[0])}x; {int(median(against_r)):,}x in the median",
        ),
    ]
    [accuracy] = rows("UEA accuracy", "^Mean$", "classification.md")
    grid = block("Grid", "parity.md")
    calls, stable, silent = re.search(r"Of (\d+) calls.*? in (\d+)\..*?Silent differences: (\d+)", grid).groups()
    [exact] = rows("Grid", "^=$", "parity.md")
    return (
        f"{markdown([dict(zip(['Job', 'Compared with', 'Speed-up'], job, strict=True)) for job in jobs])}\n\n"
        "- On 15 UEA test sets, `EnsembleClassifier` has a [mean accuracy](docs/classification.md#accuracy)"
        f" of {accuracy['Ensemble']},\n  against HIVE-COTE 2's published {accuracy['HIVE-COTE 2']}."
        " Half of that lead comes from one dataset.\n"
        f"- In {calls} [calls beside live R](docs/parity.md) on real data, {silent} results differ without a warning."
        f" R's own result is stable in {stable},\n  and {exact['Calls']} of those agree to 1e-8."
    )


def write_headlines():
    write_block(README, "Headlines", headlines())


if __name__ == "__main__":
    write_headlines()
