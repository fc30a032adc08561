"""Builds the library and the command, and puts them in the wheel."""

import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# This one is not called libtensorflow.so.2, so the loader never hands it to code that asks for TensorFlow.
LIBRARY = "build/prefix-libtfgo.so.0"


def platform_tag() -> str:
    """The binaries need only the C library, in at most the version that they were linked with."""
    libc, version = platform.libc_ver()
    system = "manylinux_{}_{}".format(*version.split(".")[:2]) if libc == "glibc" else "linux"
    return f"{system}_{platform.machine()}"


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
        if subprocess.run(["sh", "build.sh", "all", LIBRARY], cwd=root, env=environment).returncode:
            sys.exit("libtfgo cannot be built: see above. From source it needs Go, a C compiler and make; a wheel needs none.")
        release = f"libtfgo-{self.metadata.version}"
        command = {"build/tfgo": f"{release}.data/scripts/tfgo"}
        package = {
            LIBRARY: "libtfgo/libtfgo.so",
            "VERSION": "libtfgo/VERSION",
            "build/THIRD_PARTY_LICENSES": f"{release}.dist-info/licenses/THIRD_PARTY_LICENSES",
        }
        build_data.update(pure_python=False, tag=f"py3-none-{platform_tag()}")
        build_data["force_include"].update({str(root / path): place for path, place in (command | package).items()})
        # An editable package finds the library in the checkout.
        build_data["force_include_editable"] = {str(root / path): place for path, place in command.items()}
