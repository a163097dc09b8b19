import re
import subprocess
import sys

import numpy as np
import pytest
from harness import CORPUS, ROOT, WALK, needs_shared
from takes import walk

TORCH = ROOT / "build-torch" / "bin" / "python"


def figures(example, *args):
    said = subprocess.check_output(
        [sys.executable, ROOT / "docs" / "examples" / example, *args], text=True
    )
    return {name: float(value) for name, value in re.findall(r"(\w[\w ]+): (-?[\d.]+)", said)}


def test_the_manuals_python_runs(tmp_path):
    (tmp_path / "datasets").symlink_to(ROOT / "datasets")
    blocks = []
    for page in ("guides/python.md", "reference/scoring.md", "reference/environment.md"):
        blocks += re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    script = "\n".join([*blocks, "print(normalize(windows[0]['pos']).shape)"])
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert said.endswith("(64, 16, 3)\n")


def test_the_controller_follows_and_waves():
    said = figures("controller.py", WALK)
    assert said["falls"] == 0
    assert said["from the clip"] < 0.05
    assert said["hand over head"] > 0.2


def test_a_short_training_keeps_the_walk_going_longer():
    said = figures("train_walk.py", WALK, "0.3")
    assert said["seconds after"] > 1.3 * said["seconds before"]


def test_the_fall_detector_on_walks_of_our_own(tmp_path):
    for i, size in enumerate(np.linspace(0.85, 1.15, 4)):
        walk(slice(None)).scale(size).save(tmp_path / f"{i}.bvh")
    said = figures("fall_detector.py", tmp_path)
    assert said["falls found"] > 90
    assert said["false alarms"] < 10


@needs_shared
def test_the_fall_detector_on_captured_clips():
    clips = [*CORPUS.glob("bandai__*"), *CORPUS.glob("cmu_mb__1*"), CORPUS / "lafan1__walk.bvh"]
    said = figures("fall_detector.py", *clips)
    assert said["falls found"] > 90
    assert said["false alarms"] < 10


@pytest.mark.skipif(not TORCH.exists(), reason="torch is absent; see `scripts/setup torch`")
def test_with_torch_and_h5py_in_one_process(made):
    subprocess.run([TORCH, ROOT / "tests" / "python" / "with_torch.py", made[1], WALK], check=True)
