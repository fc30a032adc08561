import os
import shutil
import subprocess
import sys
import tarfile

import pytest

import libtfgo
from support import BAG, DEMO, ROOT

pytest.importorskip("hatchling")
pytest.importorskip("pip")

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, cwd, **variables):
    return subprocess.run(command, cwd=cwd, env=ENVIRONMENT | variables, capture_output=True, text=True)


def output_of(*command, cwd):
    done = run(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(not shutil.which(os.environ.get("GO", "go")), reason="Go is not installed")
def test_the_wheel_brings_the_library_and_the_command(tmp_path):
    output_of(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob(f"libtfgo-{libtfgo.__version__}-py3-none-*linux*.whl")
    output_of(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", "site", wheel, cwd=tmp_path)
    site = tmp_path / "site"
    script = f"import libtfgo; print(libtfgo.__file__, libtfgo.load({str(DEMO)!r})(open({str(BAG)!r}, 'rb').read())['label'])"
    assert output_of(sys.executable, "-c", script, cwd=site) == f"{site}/libtfgo/__init__.py b'bag'\n"
    assert "worker" in output_of(site / "bin/tfgo", "--help", cwd=site)
    assert (site / "libtfgo/py.typed").exists()


def test_building_the_sdist_without_go_says_so(tmp_path):
    output_of(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=ROOT)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        sdist.extractall(tmp_path, filter="data")
    done = run(
        sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=tmp_path / f"libtfgo-{libtfgo.__version__}", GO="absent"
    )
    assert done.returncode != 0 and "Go is missing" in done.stderr and "Traceback" not in done.stderr
