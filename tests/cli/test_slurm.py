"""The scripts in job_scripts/slurm, under a real Slurm of one node."""

import contextlib
import signal
import time
from pathlib import Path

import long_job
import numpy as np
import pytest
from launcher import PATIENCE, PROGRAM, load, regular, run, save
from sandbox import sandbox

SCRIPTS = Path(__file__).parents[2] / "job_scripts/slurm"


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    with sandbox("munged", "slurmctld", "slurmd", "sbatch") as box:
        box.environment = {
            k: v for k, v in box.environment.items() if not k.startswith(("SLURM_", "SBATCH_", "SHOAL_"))
        }
        box.environment |= {"SLURM_CONF": str(folder / "slurm.conf"), "SHOAL": str(PROGRAM)}
        box.environment |= {"SHOAL_GPUS_PER_NODE": "2", "SHOAL_CPUS_PER_RANK": "2"}
        box.run("env", "--chdir", folder, Path(__file__).with_name("slurm_node.sh"))
        yield box


def wait_for(condition, pause=0.2):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "".join(log.read_text() for log in Path().glob("slurm-*.out"))
        time.sleep(pause)


def submit(slurm, script, line):
    return slurm.run(SCRIPTS / script, "--parsable", *line.split()).strip()


def finish(slurm, job):
    """The job's properties, once it has ended."""
    wait_for(lambda: not slurm.run("squeue", "--noheader", f"--jobs={job}"))
    return slurm.run("scontrol", "show", "job", job).split()


def is_frozen(pid):
    with contextlib.suppress(OSError):
        return "(stopped)" in Path(f"/proc/{pid}/status").read_text()
    return False


def test_time_limit_signal_checkpoints_requeues_and_resumes(slurm):
    long_job.prepare()
    job = submit(slurm, "one_node.sh", f"--time=10 --signal=USR1@590 {long_job.LINE}")
    wait_for(long_job.has_saved_work, 0.002)
    # That warning is due when Slurm next looks, within 30 s. The ranks stay frozen until it has surely followed the
    # SIGCONT that Slurm sends first.
    ranks = slurm.ranks()
    slurm.signal_ranks(signal.SIGSTOP)
    time.sleep(0.5)
    wait_for(lambda: not all(map(is_frozen, ranks)), 0.01)
    slurm.signal_ranks(signal.SIGSTOP)
    time.sleep(2)
    slurm.signal_ranks(signal.SIGCONT)
    properties = finish(slurm, job)
    assert "JobState=COMPLETED" in properties and "Restarts=0" not in properties
    long_job.check_resumed()


def test_service_is_requeued_but_stays_cancelled(slurm):
    def serves(name):
        run(f"submit spool --wait -- generate frank -o {name} --n 3")
        assert load(name)["@ranks"] == 2

    job = submit(slurm, "service.sh", "spool")
    serves("before.h5")
    slurm.run("scancel", "--batch", "--signal=USR1", job)
    wait_for(lambda: not slurm.ranks())
    serves("after.h5")
    slurm.run("scancel", job)
    assert {"JobState=CANCELLED", "Restarts=1"} <= set(finish(slurm, job))


def test_allocation_and_exit_code(slurm):
    save("in.h5", A=np.zeros((4, 3, 3)))
    job = submit(slurm, "many_nodes.sh", "--nodes=1 inverse in.h5 -o out.h5")
    assert {"ExitCode=3:0", "Restarts=0", "NumTasks=2", "CPUs/Task=2", "TresPerNode=gres:gpu:2"} <= set(
        finish(slurm, job)
    )
    assert load("out.h5")["@ranks"] == 2


def test_array_runs_each_line_once(slurm):
    a = regular(3, 4, 4)
    save("in.h5", A=a)
    Path("jobs.txt").write_text("".join(f"inverse in.h5 -o {i}.h5\n" for i in range(5)))
    job = submit(slurm, "array.sh", "2 jobs.txt")
    assert finish(slurm, job).count("JobState=COMPLETED") == 2
    assert [Path(f"slurm-{job}_{task}.out").read_text().count("wrote") for task in (1, 2)] == [3, 2]
    for i in range(5):
        np.testing.assert_allclose(load(f"{i}.h5")["X"], np.linalg.inv(a), atol=1e-14)


def test_lra(slurm):
    a = np.outer(np.arange(40.0), np.arange(9.0)) + 1
    save("in.h5", A=a)
    assert "JobState=COMPLETED" in finish(slurm, submit(slurm, "lra.sh", "in.h5 -o out.h5"))
    out = load("out.h5")
    assert (out["rank"], out["@ranks"]) == (2, 2)
    np.testing.assert_allclose(a[:, out["indices"]] @ out["X"], a, atol=1e-9)


def test_doctor_notices_tasks_started_without_mpi(slurm):
    reports = {mpi: slurm.run("srun", "--ntasks=2", f"--mpi={mpi}", PROGRAM, "doctor") for mpi in ("none", "pmix")}
    assert "--mpi=pmix" in reports["none"] and "--mpi=pmix" not in reports["pmix"]
