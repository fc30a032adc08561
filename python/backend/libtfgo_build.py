"""The build backend that pip calls. Make does the building, and this packs the result, so nothing has to be fetched."""

import base64
import hashlib
import io
import os
import platform
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parents[2]
VERSION = (ROOT / "VERSION").read_text().strip()
RELEASE = f"libtfgo-{VERSION}"
# This one is not called libtensorflow.so.2, so the loader never hands it to code that asks for TensorFlow.
LIBRARY = "build/prefix-libtfgo.so.0"
COMMAND = f"{RELEASE}.data/scripts/tfgo"


def _metadata() -> bytes:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = [
        "Metadata-Version: 2.2",
        f"Name: {project['name']}",
        f"Version: {VERSION}",
        f"Summary: {project['description']}",
        f"License: {project['license']['text']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {each}" for each in project["dependencies"]),
        *(f"Classifier: {each}" for each in project["classifiers"]),
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*lines, "", ""]).encode() + (ROOT / project["readme"]).read_bytes()


def _tag() -> str:
    """The binaries need only the C library, in at most the version that they were linked with."""
    libc, version = platform.libc_ver()
    system = "manylinux_{}_{}".format(*version.split(".")[:2]) if libc == "glibc" else "linux"
    return f"py3-none-{system}_{platform.machine()}"


def _make() -> None:
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    if subprocess.run(["sh", "build.sh", "all", LIBRARY], cwd=ROOT, env=environment).returncode:
        sys.exit(
            "libtfgo cannot be built: see above. From source it needs Go, a C compiler and make; a wheel needs none."
        )


def _write_wheel(folder: str, package: dict[str, bytes]) -> str:
    info, name = f"{RELEASE}.dist-info", f"{RELEASE}-{_tag()}.whl"
    files = package | {
        COMMAND: (ROOT / "build/tfgo").read_bytes(),
        f"{info}/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{info}/THIRD_PARTY_LICENSES": (ROOT / "build/THIRD_PARTY_LICENSES").read_bytes(),
        f"{info}/METADATA": _metadata(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: {__name__}\nRoot-Is-Purelib: false\nTag: {_tag()}\n".encode(),
    }
    record = [
        f"{path},sha256={base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).decode().rstrip('=')}"
        f",{len(contents)}"
        for path, contents in files.items()
    ]
    files[f"{info}/RECORD"] = "\n".join([*record, f"{info}/RECORD,,", ""]).encode()
    with zipfile.ZipFile(Path(folder, name), "w") as wheel:
        for path, contents in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if path == COMMAND else 0o100644) << 16
            wheel.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return name


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    _make()
    sources = [path for path in sorted((ROOT / "python/libtfgo").iterdir()) if path.suffix in (".py", ".typed")]
    package = {path.name: path for path in sources} | {"libtfgo.so": ROOT / LIBRARY, "VERSION": ROOT / "VERSION"}
    return _write_wheel(wheel_directory, {f"libtfgo/{name}": path.read_bytes() for name, path in package.items()})


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    """The package stays in the checkout, and finds the library there."""
    _make()
    return _write_wheel(wheel_directory, {"libtfgo.pth": os.fsencode(ROOT / "python")})


def _source_files() -> list[str]:
    if (ROOT / ".git").exists():
        return os.fsdecode(subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT)).split("\0")
    paths = (path.relative_to(ROOT) for path in sorted(ROOT.rglob("*")))
    return [
        str(path)
        for path in paths
        if path.parts[0] not in ("build", "dist", "PKG-INFO") and "__pycache__" not in path.parts
    ]


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name, metadata = f"{RELEASE}.tar.gz", _metadata()
    sources = [path for path in _source_files() if (ROOT / path).is_file()]
    with tarfile.open(Path(sdist_directory, name), "w:gz", compresslevel=6) as sdist:
        for path in sources:
            sdist.add(ROOT / path, f"{RELEASE}/{path}")
        entry = tarfile.TarInfo(f"{RELEASE}/PKG-INFO")
        entry.size = len(metadata)
        sdist.addfile(entry, io.BytesIO(metadata))
    return name
