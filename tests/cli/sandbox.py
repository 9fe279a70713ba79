"""Network and process namespaces, with no route outside, for the tests that start daemons or several hosts."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from launcher import LOCAL_MPI, PATIENCE

NAMESPACES = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


class Sandbox:
    def __init__(self, holder: int) -> None:
        self.holder = holder
        self.processes = Path(f"/proc/{holder}/ns/pid_for_children")
        self.environment = os.environ | LOCAL_MPI

    def run(self, *words: object, code: int = 0) -> str:
        enter = ["nsenter", f"--target={self.holder}", "--net", "--mount", f"--pid={self.processes}"]
        line = [*enter, "env", "--chdir", str(Path.cwd()), *map(str, words)]
        done = subprocess.run(line, env=self.environment, capture_output=True, text=True, timeout=PATIENCE, input="")
        assert done.returncode == code, f"{words}\n{done.stdout}{done.stderr}"
        return done.stdout

    def ranks(self) -> list[int]:
        """The IDs of Shoal's processes in this sandbox, as seen from outside."""
        ids = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "ns/pid").samefile(self.processes) and (process / "comm").read_text() == "shoal\n":
                    ids.append(int(process.name))
        return ids

    def signal_ranks(self, number: int) -> None:
        for pid in self.ranks():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)


@contextlib.contextmanager
def sandbox(*programs: str) -> Iterator[Sandbox]:
    """Whatever runs in it ends with it. Skips without root or these programs, unless SHOAL_REQUIRE_CLUSTER=1."""
    missing = [name for name in ("unshare", "nsenter", "ip", *programs) if not shutil.which(name)]
    if missing or subprocess.run([*NAMESPACES, "true"], capture_output=True).returncode != 0:
        give_up = pytest.fail if os.environ.get("SHOAL_REQUIRE_CLUSTER") == "1" else pytest.skip
        give_up(f"this test needs {', '.join(missing) or 'root, to make namespaces'}")
    # Open MPI names its shared memory after the Slurm job, whose number is the same in every sandbox.
    hold = [*NAMESPACES, "bash", "-c", "mount -t tmpfs tmpfs /dev/shm && ip link set lo up && echo ready && read"]
    with subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "ready\n"
        yield Sandbox(holder.pid)
