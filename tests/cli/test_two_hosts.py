"""Two ranks on each of two hosts, which share a folder and talk over TCP."""

from pathlib import Path

import numpy as np
import pytest
from launcher import PROGRAM, load, random, regular, save
from sandbox import sandbox

HOSTS = Path(__file__).with_name("two_hosts.sh")


@pytest.fixture(scope="module")
def launch():
    with sandbox() as box:
        box.run(HOSTS)
        box.environment |= {
            "OMPI_MCA_btl": "self,vader,tcp",
            "OMPI_MCA_btl_tcp_if_include": "cable",
            "OMPI_MCA_oob_tcp_if_include": "cable",
            "OMPI_MCA_plm": "rsh",
            "OMPI_MCA_plm_rsh_agent": str(HOSTS),
            "OMPI_MCA_rtc": "^hwloc",
            "PRTE_MCA_plm_ssh_agent": str(HOSTS),
            "PRTE_MCA_prte_if_include": "cable",
        }
        mpirun = f"mpirun --bind-to none --host 192.0.2.1:2,192.0.2.2:2 -np 4 {PROGRAM}"
        yield lambda line, code=0: box.run(HOSTS, "192.0.2.1", f"{mpirun} {line} --device cpu 2>&1", code=code)


def test_doctor_sees_both(launch):
    rows = [line.split()[:2] for line in launch("doctor").splitlines()]
    assert all([str(rank), f"host{1 + rank // 2}"] in rows for rank in range(4))


def test_inverse(launch):
    a = regular(3001, 24, 24)
    a[2900] = 0
    save("in.h5", A=a)
    launch("inverse in.h5 -o out.h5 --memory 1M", code=3)
    out = load("out.h5")
    assert (out["@ranks"], list(np.flatnonzero(out["info"]))) == (4, [2900])
    assert np.abs(np.delete(out["X"] @ a, 2900, 0) - np.eye(24)).max() < 1e-11


def test_lra(launch):
    a = random(1001, 17) @ random(17, 90)
    save("in.h5", A=a)
    launch("lra in.h5 -o out.h5")
    out = load("out.h5")
    assert out["rank"] == 17
    assert np.linalg.norm(a[:, out["indices"]] @ out["X"] - a) < 1e-12 * np.linalg.norm(a)


def test_refusal_is_said_once(launch):
    assert launch("inverse absent.h5 -o out.h5", code=2).count("shoal: ") == 1
