"""The committed code, installed from its git URL, on a PATH with no Java."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from tests.setups.servers import CHECKOUT

LAYOUT = "sales.csv --record invoice --item product --label name --time date --period month"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The arguments for subprocess that run a command there."""
    folder, uv = tmp_path_factory.mktemp("install"), Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder / "venv"], check=True)
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--python", folder / "venv", f"git+{CHECKOUT.as_uri()}"], check=True
    )
    shutil.copy(CHECKOUT / "tests/store/released/sales.csv", folder)
    environment = {"PATH": str(folder / "venv/bin"), "HOME": str(folder)}
    assert not shutil.which("java", path=environment["PATH"])
    yield {"cwd": folder, "env": environment, "text": True, "stdout": subprocess.PIPE}
    shutil.rmtree(folder)


def test_every_command_runs(installed):
    for command, shown in {
        f"discover {LAYOUT} --out found": "Findings for 2024-02",
        "show found --table companions --out together.xlsx": "together.xlsx",
        f"mine {LAYOUT} --trends --out rules": "Engine +embedded",
        f"itemsets {LAYOUT} --out sets": "closed itemsets",
        "mine sales.csv --text name --words --out words": "Engine +embedded",
        f"evaluate {LAYOUT} --out trial": "Engine +embedded",
        "recommend rules sales.csv --out next": "Engine +embedded",
        "show rules --item tea": "tea",
        "report rules": "report.html",
    }.items():
        assert re.search(shown, subprocess.run(["ruletide", *command.split()], check=True, **installed).stdout), command

    with subprocess.Popen(["ruletide", "review", "rules", "--port", "0"], **installed) as server:
        try:
            address, token = re.search(r"(http://\S+)\?token=(\w+)", server.stdout.readline()).groups()
            with urlopen(address) as page:
                assert "page/views/rules.js" in page.read().decode()
            with urlopen(Request(f"{address}api/outline", headers={"Authorization": f"token {token}"})) as outline:
                assert "2024-02" in outline.read().decode()
        finally:
            server.kill()


def test_a_job_that_needs_spark_says_why(installed):
    command = ["ruletide", "mine", *LAYOUT.split(), "--where", "sha1(name) != ''", "--out", "other"]
    done = subprocess.run(command, stderr=subprocess.PIPE, **installed)
    assert done.returncode == 1
    assert "needs Spark, because only Spark can evaluate this --where. Spark needs Java" in done.stderr
    script = "import ruletide; ruletide.mine('sales.csv', record='invoice', item='product').rules"
    assert "`to_pandas`" in subprocess.run(["python", "-c", script], stderr=subprocess.PIPE, **installed).stderr
