"""shoal-bench and the script that reports its results. No time is judged here."""

import math
import subprocess
import sys
from pathlib import Path

import pytest
from launcher import DEVICE, PATIENCE, PROGRAM

SOURCES = Path(__file__).parents[2] / "drivers/bench"
HEADER = "op\ttype\tn\tbatch\tshoal_ms\tvendor_ms\tfloor_ms"


def bench(*words, code=0):
    command = [PROGRAM.with_name("shoal-bench"), "--device", DEVICE, "--repeats", "1", *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == code, done.stderr
    return done


def table(*words, code=0):
    header, *lines = bench(*words, code=code).stdout.splitlines()
    assert header == HEADER
    return [line.split("\t") for line in lines]


def test_every_op_is_timed_and_verified():
    ops = ["inverse", "inverse:double:T", "getrf:row", "getrs_1:C", "getrs_n", "solve_3:T:pointers", "solve_n:checked"]
    ops += ["gemm:m=3:k=20:CT:padded", "eigh", "eigh:clustered:row", "eigvalsh", "eigcheck", "eigcheck:lower"]
    ops += [f"{op}:c" for op in ops]
    rows = [[op, type, "9", "20"] for op in ops for type in "SDCZ"]
    rows += [[op, type, "60", "200"] for op in ("lra", "lra_exact:row", "lra:rank=5") for type in "SDCZHJ"]
    Path("shapes").write_text("\n".join(map("\t".join, rows)))
    results = table("--shapes", "shapes")
    assert [result[:4] for result in results] == rows
    assert all(float(result[4]) > 0 for result in results)
    assert all(math.isnan(float(result[5])) == (DEVICE == "cpu") for result in results)


def test_a_bad_row_fails_alone_in_a_table_from_a_spreadsheet():
    Path("shapes").write_bytes(
        b"\xef\xbb\xbfop\ttype\tn\tbatch\r\ngemv\tD\t4\t2\r\n\r\n# a note\r\ngemm\tD\t4\t2\tx\r\n"
    )
    bad, good = table("--shapes", "shapes", code=1)
    assert bad[4] == "nan" and float(good[4]) > 0


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("solve_0 D 4 2", "unknown op"),
        ("gemm:rows D 4 2", "unknown modifier"),
        ("gemm Q 4 2", "unknown type"),
        ("gemm H 4 2", "only lra"),
        ("gemm D 4 0", "positive"),
        ("gemm D 4000000000 2", "too large"),
    ],
)
def test_a_bad_case_is_refused(row, cause):
    assert cause in bench("--case", *row.split(), code=2).stderr


def test_one_case_shows_the_error():
    (line,) = [line for line in bench("--case", "solve_2", "D", "8", "5").stdout.splitlines() if "CPU" in line]
    assert 0 < float(line.split()[-1]) < 1e-14


def test_filters_and_floors():
    filters = ["--op", "getrs,gemm", "--type", "D", "--min-n", "4", "--max-n", "4"]
    rows = table("--shapes", SOURCES / "h100.tsv", "--list", *filters)
    assert {row[0]: round(float(row[6]), 2) for row in rows} == {"gemm": 0.54, "getrs_1": 0.27, "getrs_n": 0.54}


def test_the_sweep_follows_its_seed():
    first, again, other = (table("--sweep", "--list", "--seed", seed) for seed in "112")
    assert first == again != other


def test_the_report_takes_the_faster_rival():
    Path("peers").write_text(
        "op\ttype\tn\tbatch\tbest_peer_ms\tbest_peer\ngetrf\tD\t4\t1\t8\tA\ngetrf\tD\t8\t1\t9\tB\n"
    )
    rows = ["getrf\tD\t4\t1\t1\t99\t0.5", "getrf\tD\t8\t1\t1\t2\t0.5", "gemm\tD\t4\t1\tnan\tnan\t1"]
    Path("results").write_text("\n".join([HEADER, *rows]))
    report = subprocess.check_output([sys.executable, SOURCES / "report.py", "results", "--peers", "peers"], text=True)
    assert "| getrf | 2 | 0 | 4 | 2 | 8 | 2 |" in report
    assert "| gemm | 1 | 1 | - | - | - | - |" in report
