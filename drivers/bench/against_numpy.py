#!/usr/bin/env python3
"""Times the CPU back end beside NumPy on one core, and then on several. Prints a Markdown table."""

import argparse
import os
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from functools import partial

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads its BLAS

import numpy as np
from numpy.typing import NDArray

ORDERS = [4, 16, 64, 256, 1000]
ELEMENTS = 1 << 20
REPEATS = 3
TURNS = 7  # each side keeps its best, since other work on the machine only ever adds time

Batch = NDArray[np.inexact]
ROUTINES: dict[str, Callable[[Batch, Batch], object]] = {
    "inverse": lambda a, _: np.linalg.inv(a),
    "solve_1": lambda a, b: np.linalg.solve(a, b[..., :1]),
    "gemm": np.matmul,
    "eigh": lambda a, _: np.linalg.eigh(a),
}


def shoal_ms(bench: str, row: str, threads: int) -> float:
    with tempfile.NamedTemporaryFile("w") as shapes:
        print(row, file=shapes, flush=True)
        command = [bench, "--device", "cpu", "--repeats", str(REPEATS), "--shapes", shapes.name]
        table = subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": str(threads)}, text=True)
    return float(table.splitlines()[1].split()[4])


def cell(options: argparse.Namespace, op: str, n: int) -> str:
    count = max(options.threads, ELEMENTS // n**2)
    parts = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 2, count, n, n))
    values = parts[0] + 1j * parts[1] if options.type in "CZ" else parts[0]
    a, b = values.astype({"S": "f4", "D": "f8", "C": "c8", "Z": "c16"}[options.type])
    row = f"{op}:row {options.type} {n} {count}"

    def turn() -> list[float]:
        numpy_ms = 1e3 * float(np.median(timeit.repeat(partial(ROUTINES[op], a, b), number=1, repeat=REPEATS)))
        return [numpy_ms, *(shoal_ms(options.bench, row, threads) for threads in (1, options.threads))]

    theirs, one, several = np.min([turn() for _ in range(TURNS)], axis=0)
    return f"{theirs / one:.1f}x, {theirs / several:.1f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="build/bin/shoal-bench")
    parser.add_argument("--type", choices=list("SDCZ"), default="D")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    print("| op |", " | ".join(f"n = {n}" for n in ORDERS), "|")
    print("|---" * (1 + len(ORDERS)) + "|")
    for op in ROUTINES:
        print(f"| {op} |", " | ".join(cell(options, op, n) for n in ORDERS), "|", flush=True)


if __name__ == "__main__":
    main()
