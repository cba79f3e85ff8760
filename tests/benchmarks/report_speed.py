"""Time `clinfair audit` itself, from starting the command to the written report."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from audit_speed import predictions

COMMAND = [Path(sys.executable).with_name("clinfair"), "audit"]
OPTIONS = (
    "--outcome event --score risk --threshold 0.2 --group race --group gender --patient patient"
)
SMALL_GROUPS = {"race": 20, "gender": 15, "site": 10, "age": 8}


def timed(label, *arguments, folder):
    start = time.perf_counter()
    process = subprocess.Popen([*COMMAND, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    memory = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 2**30
    wall, cpu = time.perf_counter() - start, used.ru_utime + used.ru_stime
    print(f"{label:>30}: {wall:5.1f} s, {cpu:5.1f} CPU s, {memory:.2f} GiB", flush=True)


def save(rows, path):
    table = predictions(rows, seed=rows).round(6)
    if path.stem == "small-groups":
        rng = np.random.default_rng(0)
        for name, count in SMALL_GROUPS.items():
            table[name] = rng.choice(count, rows, p=rng.dirichlet(np.ones(count)))
    if path.suffix == ".xlsx":
        table.to_excel(path, index=False)
    elif path.suffix == ".parquet":
        table.to_parquet(path)
    else:
        european = {"sep": ";", "decimal": ",", "encoding": "cp1252"}
        table.replace({"race": {"E": "Métis"}}).to_csv(
            path, index=False, **european if path.stem == "european" else {}
        )


if __name__ == "__main__":
    cases = [
        (5_000, "plain.csv"),
        (10_000, "small-groups.csv"),
        (50_000, "plain.xlsx"),
        (1_000_000, "plain.csv"),
        (1_000_000, "european.csv"),
        (1_000_000, "plain.parquet"),
        (10_000_000, "plain.csv"),
    ]
    with TemporaryDirectory() as folder:
        timed("--help", "--help", folder=folder)
        for rows, name in cases:
            # In another process, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(save, rows, Path(folder, name)).result()
            more = "--group site --group age" if name == "small-groups.csv" else ""
            timed(f"{rows:,} rows, {name}", name, *f"{OPTIONS} {more}".split(), folder=folder)
