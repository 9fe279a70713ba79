"""Runs the program that $SHOAL names, on the device that $SHOAL_DEVICE names, and moves arrays in and out of HDF5."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

PROGRAM = Path(os.environ.get("SHOAL", Path(__file__).parents[2] / "build/bin/shoal")).absolute()
DEVICE = os.environ.get("SHOAL_DEVICE", "cpu")
PATIENCE = 120
MPIRUN_BANNER = re.compile(r"^-{60,}\n.*?^-{60,}\n", re.MULTILINE | re.DOTALL)

# Open MPI on this host alone, through shared memory and loopback.
LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "NCCL_IB_DISABLE": "1",
    "NCCL_SOCKET_IFNAME": "lo",
}


class Launch(subprocess.Popen[str]):
    """The program, started with a shell-quoted line. `prefix` wraps each rank."""

    def __init__(self, line: str, ranks: int = 1, prefix: Sequence[str] = (), **options: Any) -> None:
        self.ranks = ranks
        mpirun = ["mpirun", "--oversubscribe", "--bind-to", "none", "-np", str(ranks)] if ranks > 1 else []
        settings = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        words = [*mpirun, *prefix, str(PROGRAM), *shlex.split(line)]
        super().__init__(words, env=os.environ | LOCAL_MPI, text=True, errors="replace", **settings)

    def rank_ids(self) -> list[int]:
        """The ranks' process IDs, in the order in which they were started."""
        if self.ranks == 1:
            return [self.pid]
        ids = []
        for status in Path("/proc").glob("[0-9]*/status"):
            with contextlib.suppress(OSError):
                if f"\nPPid:\t{self.pid}\n" in status.read_text():
                    ids.append(int(status.parent.name))
        return sorted(ids)

    def signal_ranks(self, number: int) -> None:
        for pid in self.rank_ids() if self.poll() is None else []:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def wait_until(self, condition: Callable[[], bool]) -> bool:
        """False if the program ended first."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if self.poll() is not None:
                return False
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.002)
        return True

    def finish(self, *codes: int) -> subprocess.CompletedProcess[str]:
        """Waits for the end. The exit code must be one of `codes`, if any are given."""
        out, err = self.communicate(timeout=PATIENCE)
        assert not codes or self.returncode in codes, f"exit {self.returncode}: {self.args!r}\n{out}{err}"
        return subprocess.CompletedProcess(self.args, self.returncode, out, err and MPIRUN_BANNER.sub("", err))


@contextlib.contextmanager
def running(line: str, ranks: int = 1, **options: Any) -> Iterator[Launch]:
    """A launch in the background, which does not outlive the block."""
    with Launch(line, ranks, **options) as launch:
        try:
            yield launch
        finally:
            launch.signal_ranks(signal.SIGKILL)
            with contextlib.suppress(subprocess.TimeoutExpired):
                launch.wait(5)
            launch.kill()


def run(line: str, code: int = 0, ranks: int = 1, **options: Any) -> subprocess.CompletedProcess[str]:
    with running(line, ranks, **options) as launch:
        return launch.finish(code)


def save(path: str, **datasets: Any) -> None:
    with h5py.File(path, "w") as file:
        file.update(datasets)


def load(path: str) -> dict[str, Any]:
    """Every dataset by its path, and every root attribute by "@" and its name."""
    with h5py.File(path) as file:
        found = {"@" + name: value for name, value in file.attrs.items()}
        file.visititems(lambda name, node: found.update({name: node[()]} if isinstance(node, h5py.Dataset) else {}))
    return found


def result(line: str, code: int = 0, ranks: int = 1) -> dict[str, Any]:
    """Runs a computing command into a fresh out.h5 and loads it, with the summary under "stdout"."""
    Path("out.h5").unlink(missing_ok=True)
    done = run(f"{line} -o out.h5 --device {DEVICE}", code, ranks)
    assert not list(Path().glob("out.h5.*"))
    return load("out.h5") | {"stdout": done.stdout}


def refusal(line: str, ranks: int = 1) -> str:
    """The one message of a computing command that must be refused without leaving a file."""
    before = set(Path().iterdir())
    message = run(f"{line} -o refused.h5 --device {DEVICE}", 2, ranks).stderr
    assert set(Path().iterdir()) == before
    assert message.count("shoal: ") == 1 and "HDF5-DIAG" not in message
    return message


def random(*shape: int, dtype: Any = float, seed: int = 0) -> Any:
    generator = np.random.default_rng([seed, *shape])
    values = generator.standard_normal(shape)
    if np.issubdtype(dtype, np.complexfloating):
        return (values + 1j * generator.standard_normal(shape)).astype(dtype)
    return values.astype(dtype)


def regular(*shape: int, dtype: Any = float, seed: int = 0) -> Any:
    """Well-conditioned square matrices."""
    return (random(*shape, dtype=dtype, seed=seed) + 4 * shape[-1] ** 0.5 * np.eye(shape[-1])).astype(dtype)
