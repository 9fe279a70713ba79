import json
import os
import signal
from html.parser import HTMLParser
from pathlib import Path

import h5py
import long_job
import numpy as np
import pytest
from launcher import load, random, regular, result, run, running, save


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text(errors="replace"))

    def handle_starttag(self, tag, attrs):
        assert not {"src", "href"} & dict(attrs).keys()
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def inspect(line):
    return json.loads(run(f"inspect {line} --json --html page.html").stdout)


def test_input():
    save("in.h5", A=np.ones((7, 2, 3), ">i2"), pairs=np.ones((2, 2, 2)), title="text")
    a, pairs, title = inspect("in.h5 --order column")["datasets"]
    assert (a["count"], a["rows"], a["cols"], a["type"], a["order"]) == (7, 3, 2, "float64", "column")
    assert pairs["real_or_complex"] and "refused" in title
    assert [each["path"] for each in inspect("in.h5:/pa*")["datasets"]] == ["/pairs"]


def test_generated_file_is_an_input():
    run("generate frank --n 4 -o in.h5")
    assert inspect("in.h5")["kind"] == "input"


def test_result():
    a = regular(4, 50, 3, 3)
    a[1, 7], a[2, 9, 0, 0], a[3, 49] = 0, np.nan, np.diag([1, 1, 1e-20])
    save("in.h5", A=a)
    out = result("inverse in.h5", code=3, ranks=2)
    report = inspect("out.h5")
    assert (report["matrices"], report["flagged"], len(report["rank_seconds"])) == (200, 3, 2)
    flagged = [(each["index"], each["info"], each["reason"][:12]) for each in report["flagged_matrices"]]
    assert flagged == [([1, 7], 1, "singular: a "), ([2, 9], -1, "NaN, Inf or "), ([3, 49], 4, "singular to ")]
    assert report["flagged_matrices"][2]["condition"] == pytest.approx(1e20)
    residual = report["measures"]["residual"]
    assert residual["largest"] == np.nanmax(out["residual"]) == out["residual"][*residual["largest_at"]["index"]]
    for each in residual["histogram"]:
        assert each["count"] == ((each["from"] <= out["residual"]) & (out["residual"] < each["to"])).sum()
    assert sum(each["count"] for each in residual["histogram"]) + residual["zeros"] + residual["not_finite"] == 200
    page = Page("page.html")
    assert page.tags.count("svg") == 2 and "[3, 49]" in page.text and "[3, 49]" in run("inspect out.h5").stdout


def test_low_rank_result():
    save("in.h5", A=random(2, 60, 5) @ random(2, 5, 40))
    out = result("lra in.h5")
    report = inspect("out.h5")
    assert report["measures"]["rank"]["largest"] == 5
    assert [error for _, error in report["decay"][1]["points"]] == list(out["1/decay"])
    assert Page("page.html").tags.count("polyline") == 2


def test_reports_stay_small():
    save("in.h5", A=np.zeros((200_000, 1, 1)), **{f"g{i}": np.eye(2) for i in range(300)})
    result("inverse in.h5:/*", code=3)
    report = inspect("out.h5")
    assert (report["groups"], report["matrices"], report["flagged"]) == (301, 200_300, 200_000)
    assert len(json.dumps(report)) < 300_000 and Path("page.html").stat().st_size < 100_000
    assert len(run("inspect out.h5").stdout.splitlines()) < 80


def test_names_stay_text():
    name = "<img src=x>&amp;\"'"
    with h5py.File("<b>.h5", "w") as file:
        file[name] = file[b"caf\xe9\x1b[2J"] = np.zeros((2, 2))
    result("inverse '<b>.h5:/*'", code=3)
    for file in "'<b>.h5'", "out.h5":
        assert "\ufffd" in json.dumps(inspect(file), ensure_ascii=False)
        page = Page("page.html")
        assert name in page.text and not {"img", "b", "script"} & set(page.tags)
        assert "\x1b" not in run(f"inspect {file}").stdout


def test_unfinished_result():
    long_job.prepare()
    with running(long_job.LINE) as job:
        assert job.wait_until(long_job.has_saved_work)
        job.signal_ranks(signal.SIGUSR1)
        job.finish(75)
    report = inspect(f"{long_job.OUTPUT}.partial")
    assert report["kind"] == "unfinished" and 0 < report["saved"] < long_job.COUNT


def test_page_never_replaces_data():
    save("in.h5", A=np.eye(2))
    save("other.h5", A=np.eye(2))
    os.link("in.h5", "same.html")
    for page in "in.h5", "other.h5", "same.html", "absent/page.html":
        run(f"inspect in.h5 --html {page}", 2)
    assert load("in.h5")["A"].shape == load("other.h5")["A"].shape == (2, 2)
