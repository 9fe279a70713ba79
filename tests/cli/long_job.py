"""An inverse that lasts long enough to be interrupted, with a checkpoint after each small chunk."""

import contextlib
from pathlib import Path

import h5py
import numpy as np
from launcher import DEVICE, load, run

COUNT = 400
LINE = f"inverse long.h5 -o long-out.h5 --memory 2M --checkpoint 0 --device {DEVICE}"
OUTPUT = Path("long-out.h5")


def prepare() -> None:
    run(f"generate dominant -o long.h5 --n 128 --batch {COUNT} --type z")


def has_saved_work() -> bool:
    with contextlib.suppress(OSError), h5py.File(f"{OUTPUT}.partial", locking=False) as file:
        return file.attrs["checkpoint"][0] > 0
    return False


def check_resumed() -> None:
    out = load(str(OUTPUT))
    assert 0 < out["@resumed"] < COUNT
    assert np.abs((out["X"] @ load("long.h5")["A"].sum(-1, keepdims=True)) - 1).max() < 1e-12
