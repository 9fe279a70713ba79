import os
import socket

from launcher import DEVICE, run


def test_lists_ranks_and_sums():
    report = run(f"doctor --device {DEVICE}", ranks=3).stdout
    rows = [line.split()[:2] for line in report.splitlines()]
    assert all([str(rank), socket.gethostname()] in rows for rank in range(3))
    assert report.count("HDF5 ") == report.count("The allreduce through ") == 1


def test_names_ranks_that_share_a_core():
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    assert "more ranks than cores" in run("doctor --device cpu", ranks=2, prefix=one_core).stdout
