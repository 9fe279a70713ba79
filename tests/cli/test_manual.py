"""Runs the blocks fenced as `sh` in the README and the manual, each page's in order in one folder."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from launcher import LOCAL_MPI, PATIENCE, PROGRAM

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page):
    path = {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "OMPI_MCA_rmaps_base_oversubscribe": "1"}
    shell = ["timeout", str(PATIENCE), "bash", "-exo", "pipefail", "-c", "".join(examples(page))]
    with Path("examples.log").open("w+") as log:
        done = subprocess.run(
            shell, env=os.environ | LOCAL_MPI | path, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    assert done.returncode == 0, Path("examples.log").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+://)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
