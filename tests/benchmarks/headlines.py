"""The README's figures, read from the manual's tables. `python -m tests.benchmarks.headlines` rewrites them."""

import re

from validation.tables import DOCS, markdown, write_block

README = DOCS.parent / "README.md"


def rows(table, page="benchmarks.md"):
    """The rows of the first table in the block of this name."""
    block = (DOCS / page).read_text(encoding="utf-8").partition(f"<!-- table: {table} -->")[2].partition("<!-- end")[0]
    header, _, *body = (line[2:-2].split(" | ") for line in re.search(r"(^\|.*\n)+", block, re.M)[0].splitlines())
    return [dict(zip(header, (cell.strip("* ") for cell in cells), strict=True)) for cells in body]


def span(table, pattern=""):
    """The least and the greatest speed-up of the rows whose first cell matches."""
    found = [row for row in rows(table) if re.search(pattern, next(iter(row.values())))]
    ratios = sorted((row["Speed-up"] for row in found), key=lambda ratio: float(ratio[:-1].replace(",", "")))
    return ratios[0] if len(ratios) == 1 else f"{ratios[0]} to {ratios[-1]}"


def headlines():
    learning = "Classification, outliers and forecasting"
    jobs = [
        ("All-pairs DTW, 1 to 6 channels", "the fastest of dtaidistance, aeon and tslearn", span("DTW, all pairs")),
        ("1-NN classification by DTW", "the faster of aeon and tslearn", span(learning, "1-NN.*Epilepsy")),
        ("DTW k-means", "tslearn", span("Clustering", "DTW k-means")),
        (
            "R's 24 distances, on two threads",
            "R's mlmts",
            f"{span('Against R', 'dis_')}; geometric mean {span('Against R', 'Geometric mean')}",
        ),
    ]
    return markdown([dict(zip(["Job", "Compared with", "Speed-up"], job, strict=True)) for job in jobs])


def write_headlines():
    write_block(README, "Headlines", headlines())


if __name__ == "__main__":
    write_headlines()
