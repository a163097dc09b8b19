"""scikit-build-core's build backend, with the native libraries then copied into each wheel."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import (
    build_editable,
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

prepare_metadata_for_build_wheel = build.prepare_metadata_for_build_wheel


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, list[str] | str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    """auditwheel gives each library a name of its own, so h5py's HDF5 is never taken for ours."""
    with tempfile.TemporaryDirectory() as folder:
        bare = Path(folder, build.build_wheel(folder, config_settings, metadata_directory))
        whole = Path(folder, "whole")
        repair = [sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", str(whole)]
        subprocess.run([*repair, str(bare)], check=True)
        (wheel,) = whole.iterdir()
        shutil.copy(wheel, wheel_directory)
        return wheel.name
