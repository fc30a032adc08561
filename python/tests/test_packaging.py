import os
import shutil
import subprocess
import sys

import pytest

import libtfgo
from support import BAG, DEMO, ROOT

pytest.importorskip("pip")
pytest.importorskip("tomllib")

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
INSTALL = (sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-cache-dir", "--target", "site")


def run(*command, cwd, **variables):
    return subprocess.run(command, cwd=cwd, env=ENVIRONMENT | variables, capture_output=True, text=True)


def output_of(*command, cwd):
    done = run(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(not shutil.which(os.environ.get("GO", "go")), reason="Go is not installed")
def test_pip_brings_the_library_and_the_command(tmp_path):
    output_of(*INSTALL, ROOT, cwd=tmp_path)
    site = tmp_path / "site"
    label = f"libtfgo.load({str(DEMO)!r})(open({str(BAG)!r}, 'rb').read())['label']"
    script = f"import libtfgo; print(libtfgo.__file__, {label})"
    assert output_of(sys.executable, "-c", script, cwd=site) == f"{site}/libtfgo/__init__.py b'bag'\n"
    assert '"bag"' in output_of(site / "bin/tfgo", "run", DEMO, BAG, "--json", cwd=site)
    assert (site / "libtfgo/py.typed").exists()
    assert "Tag: py3-none-" in (site / f"libtfgo-{libtfgo.__version__}.dist-info/WHEEL").read_text()


def test_installing_the_sdist_without_go_says_so(tmp_path):
    script = f"import libtfgo_build; print(libtfgo_build.build_sdist({str(tmp_path)!r}))"
    sdist = output_of(sys.executable, "-c", script, cwd=ROOT / "python/backend").strip()
    done = run(*INSTALL, sdist, cwd=tmp_path, GO="absent")
    assert done.returncode != 0 and "Go is missing" in done.stderr and "Traceback" not in done.stderr
