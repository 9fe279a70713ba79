#!/usr/bin/env python3
"""Times `shoal inverse` from file to file beside the Python loop that it replaces. Both end with their output synced.

file_to_file.py batch FOLDER --device gpu     131072 double matrices of 64x64, against h5py + CuPy
file_to_file.py datasets FOLDER               10000 datasets of 2x2 to 32x32, against h5py + NumPy
"""

import argparse
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

LOOP_BYTES = 256 << 20


def write_datasets(path: Path, count: int) -> None:
    generator = np.random.default_rng(0)
    with h5py.File(path, "w") as file:
        for i, n in enumerate(generator.integers(2, 33, count)):
            file[f"k/H{i}"] = generator.uniform(-0.5, 0.5, (n, n))


def python_loop(case: str, device: str, source: Path, target: Path) -> None:
    """Writes the inverses alone: no determinants, conditions or checks."""
    arrays = importlib.import_module("cupy" if device == "gpu" and case == "batch" else "numpy")
    to_host = getattr(arrays, "asnumpy", np.asarray)
    with h5py.File(source) as inputs, h5py.File(target, "w") as outputs:
        if case == "datasets":
            for name, matrix in inputs["k"].items():
                outputs[f"k/{name}"] = np.linalg.inv(matrix[()])
        else:
            batch = inputs["A"]
            inverses = outputs.create_dataset_like("X", batch)
            step = max(1, LOOP_BYTES // batch[0].nbytes)
            for first in range(0, len(batch), step):
                part = slice(first, first + step)
                inverses[part] = to_host(arrays.linalg.inv(arrays.asarray(batch[part])))
    with target.open("rb") as file:
        os.fsync(file.fileno())


def measure(command: list[str], target: Path) -> tuple[float, int]:
    """Returns the seconds and the peak memory in KiB of a whole process."""
    target.unlink(missing_ok=True)
    os.sync()
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    if status != 0:
        sys.exit(f"{command[0]} ended with status {os.waitstatus_to_exitcode(status)}")
    return time.perf_counter() - start, usage.ru_maxrss


def summarise(name: str, runs: list[tuple[float, int]]) -> float:
    """Prints the times and the peak memory, and returns the median time."""
    seconds, peaks = zip(*runs, strict=True)
    median: float = statistics.median(seconds)
    print(f"{name}: median {median:.2f} s of", *(f"{s:.2f}" for s in seconds), f"in {max(peaks) >> 10} MiB")
    return median


def verify(case: str, source: Path, target: Path) -> None:
    with h5py.File(source) as inputs, h5py.File(target) as outputs:
        if case == "datasets":
            pairs = [(inputs[f"k/{name}"][()], outputs[f"k/{name}/X"][()]) for name in list(inputs["k"])[::97]]
        else:
            picks = np.linspace(0, len(inputs["A"]) - 1, 100, dtype=int)
            pairs = [(inputs["A"][i], outputs["X"][i]) for i in picks]
    worst = max(np.linalg.norm(x @ a - np.eye(len(a))) / np.linalg.norm(a) / np.linalg.norm(x) for a, x in pairs)
    if not worst < 1e-11:
        sys.exit(f"a sampled inverse has the residual {worst}")


def compare(options: argparse.Namespace, folder: Path) -> None:
    source, target = folder / "in.h5", folder / "out.h5"
    if options.case == "datasets":
        write_datasets(source, options.count or 10000)
    else:
        shape = ["--n", str(options.n), "--batch", str(options.count or 131072)]
        subprocess.run([options.shoal, "generate", "random", "-o", source, "--quiet", *shape], check=True)
    with source.open("rb") as file:  # into the page cache
        while file.read(LOOP_BYTES >> 4):
            pass
    operand = f"{source}:/k/H*" if options.case == "datasets" else str(source)
    inverse = [options.shoal, "inverse", operand, "-o", str(target), "--device", options.device, "--quiet"]
    inverse += ["--memory", options.memory] if options.memory else []
    loop = [sys.executable, __file__, options.case, str(folder), "--device", options.device, "--loop"]
    ours, theirs = [], []
    for _ in range(options.repeats):  # in turns, since the speed of a disk or a shared host drifts
        theirs.append(measure(loop, target))
        ours.append(measure(inverse, target))
    verify(options.case, source, target)
    print(f"ratio: {summarise('python', theirs) / summarise('shoal', ours):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", choices=["batch", "datasets"])
    parser.add_argument("folder", type=Path, help="on the disk to measure")
    parser.add_argument("--shoal", default="build/bin/shoal")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="cpu")
    parser.add_argument("--n", type=int, default=64)
    parser.add_argument("--count", type=int, help="of matrices or datasets")
    parser.add_argument("--memory", help="shoal's --memory")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--loop", action="store_true", help="only run the Python loop, on FOLDER/in.h5")
    options = parser.parse_args()
    if options.loop:
        python_loop(options.case, options.device, options.folder / "in.h5", options.folder / "out.h5")
        return
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        compare(options, Path(folder))


if __name__ == "__main__":
    main()
