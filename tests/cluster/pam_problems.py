"""Random problems for PAM, most of them full of ties, and R's answers to them.

`python -m tests.cluster.pam_problems` records the answers again; it needs rpy2 and R's cluster package.
"""

import json
from pathlib import Path

import numpy as np

RECORDING = Path(__file__).with_name("pam_answers.json")
SEEDS = range(140)


def problem(seed):
    """A condensed matrix and a number of clusters. Only exactly rounded operations, so all machines get the same."""
    random = np.random.RandomState(seed)  # this generator's stream is frozen
    n = random.randint(260, 600) if seed % 20 == 19 else random.randint(3, 80)
    k = random.randint(1, min(n, 13))
    i, j = np.triu_indices(n, 1)
    kind = seed % 7
    if kind == 0:  # not a metric
        return random.random_sample(len(i)), k
    if kind == 1:  # few values, not a metric
        return random.randint(1, 5, len(i)) * 1.0, k
    if kind == 2:  # a line, where the two middle points of a cluster tie but for rounding
        x = random.random_sample(n)
        return np.abs(x[i] - x[j]), k
    if kind == 3:  # city blocks on a small grid, in tenths, with duplicates
        x, y = random.randint(0, 4, (2, n)) / 10
        return np.abs(x[i] - x[j]) + np.abs(y[i] - y[j]), k
    if kind == 4:  # a grid
        x, y = random.randint(0, 6, (2, n)) * 1.0
    elif kind == 5:  # groups
        x, y = random.random_sample((2, n)) + 2 * random.randint(0, 3, (2, n))
    else:  # a few distinct points, often fewer than k
        x, y = random.random_sample((2, 6))[:, random.randint(0, 6, n)]
    return np.sqrt((x[i] - x[j]) * (x[i] - x[j]) + (y[i] - y[j]) * (y[i] - y[j])), k


def answer_of_r(seed):
    from rpy2 import robjects

    D, k = problem(seed)
    pam = robjects.r("function(d, k) cluster::pam(d, k, diss = TRUE)")(robjects.FloatVector(D), int(k))
    return {"medoids": [i - 1 for i in pam.rx2("id.med")], "labels": [label - 1 for label in pam.rx2("clustering")]}


if __name__ == "__main__":
    lines = (f'"{seed}": {json.dumps(answer_of_r(seed), separators=(",", ":"))}' for seed in SEEDS)
    RECORDING.write_text("{\n" + ",\n".join(lines) + "\n}\n")
