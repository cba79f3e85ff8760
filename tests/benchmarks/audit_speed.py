"""Time the audit against a pandas group-by bootstrap, the fastest way to do it without clinfair."""

import resource
import sys
import time

import numpy as np
import pandas as pd

import clinfair

RESAMPLES = 1_000
TARGETS = {12_840: 50, 50_000: None, 1_000_000: 100}


def predictions(rows, seed):
    """Seven marginal and ten intersectional groups, with repeat patients, in no order."""
    races = {"A": 0.1, "B": 0.15, "C": 0.2, "D": 0.25, "E": 0.3}
    shares = dict(zip(races, [0.6, 0.25, 0.1, 0.04, 0.01], strict=True))
    patients = {race: int(share * rows / 2.2) for race, share in shares.items()}
    table = clinfair.cohorts.screening(
        races, patients=patients, visits=2.4, attribute="race", seed=seed
    )
    table["gender"] = np.where(table.patient % 2, "Women", "Men")
    return table.sample(rows, random_state=seed).astype({"race": "str"})


def peer(table, resamples):
    """Seven metrics for each resample. It ignores patients, AUC and ECE, which favours it."""
    flag, event = table.risk >= 0.2, table.event == 1
    cells = {"tp": flag & event, "fp": flag & ~event, "fn": ~flag & event, "tn": ~flag & ~event}
    counts = table[["race", "gender"]].astype("category").assign(**cells)
    rng = np.random.default_rng(0)
    for _ in range(resamples):
        sample = counts.take(rng.integers(len(counts), size=len(counts)))
        for by in ["race"], ["gender"], ["race", "gender"]:
            n = sample.groupby(by)[list(cells)].sum()
            total = n.tp + n.fp + n.fn + n.tn
            yield (
                *((n.tp + n.fn) / total, (n.tp + n.fp) / total),
                *(n.tp / (n.tp + n.fn), n.fp / (n.fp + n.tn)),
                *(n.tp / (n.tp + n.fp), n.tn / (n.tn + n.fn)),
                2 * n.tp / (2 * n.tp + n.fp + n.fn),
            )


def ours(table):
    return clinfair.audit(
        table,
        outcome="event",
        score="risk",
        threshold=0.2,
        groups=["race", "gender"],
        patient="patient",
    )


def cpu_seconds(job, *arguments, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job(*arguments)
        times.append(time.process_time() - start)
    return min(times)  # other work on the computer can only add time


if __name__ == "__main__":
    lines = []
    for rows, target in TARGETS.items():
        table = predictions(rows, seed=rows)
        timed = 20 if rows > 100_000 else 200  # the loop's cost is linear in resamples
        theirs = cpu_seconds(lambda *a: list(peer(*a)), table, timed) * RESAMPLES / timed
        seconds = cpu_seconds(ours, table, repeats=5)
        lines.append((rows, theirs, seconds, theirs / seconds, target))
    columns = ["rows", "peer (s)", "audit (s)", "times faster", "target"]
    print(pd.DataFrame(lines, columns=columns).round(3).to_string(index=False))
    unit = 1 if sys.platform == "darwin" else 1024
    print(
        f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30:.2f} GiB"
    )
