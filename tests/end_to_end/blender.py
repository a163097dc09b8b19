"""Real Blender, headless."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT

SCRIPT = ROOT / "scripts" / "apply_in_blender.py"

needs_blender = pytest.mark.skipif(not shutil.which("blender"), reason="Blender is absent")


def blender(folder, tasks):
    """See in_blender.py."""
    (folder / "tasks.json").write_text(json.dumps(tasks, default=str))
    inside = Path(__file__).with_name("in_blender.py")
    command = [shutil.which("blender"), "-b", "--factory-startup", "--python-exit-code", "1"]
    done = subprocess.run(
        [*command, "--python", inside, "--", folder / "tasks.json"],
        # Debian's Blender takes the first Python on the path for its own.
        env={"PATH": "/usr/bin:/bin", "HOME": str(folder), "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout
