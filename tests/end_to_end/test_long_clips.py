"""The limit on a clip's length, and the memory that a long clip takes."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from game_rigs import Gltf, person
from harness import TUMBLE, inspected, tumble
from people import joints_of, stepping
from takes import walk


def save_at_1_hz(path: Path, rows: int) -> Path:
    if path.suffix == ".npy":
        np.save(path, joints_of(*stepping(2))[np.zeros(rows, int)])
    elif path.suffix == ".glb":
        take = person(slice(0, 2))
        take.frame_time = rows / 30  # two keys, which are sampled at 30 Hz or more
        Gltf({"slow": take}).save(path)
    else:
        head, motion = walk([8]).text().split("Frames: 1\n")
        row = motion.splitlines()[1].replace("0000 ", " ")
        path.write_text(f"{head}Frames: {rows}\nFrame Time: 1\n" + f"{row}\n" * rows)
    return path


@pytest.mark.parses
@pytest.mark.parametrize("suffix", [".bvh", ".npy", ".glb"])
def test_a_clip_of_over_two_hours_is_refused(suffix: str, tmp_path: Path, out: Path) -> None:
    clip = save_at_1_hz(tmp_path / f"long{suffix}", 7300)
    for command in (["run", "--duration=1", "-o", out], ["inspect"]):
        said = tumble(*command, clip, "--set=clip.frame_rate=1", status=2).stderr
        assert f"{clip}: rows 0 to " in said and "7200 s; cut it with clip.first_row" in said


def test_the_limit_is_on_the_rows_that_are_used(tmp_path: Path) -> None:
    clip = save_at_1_hz(tmp_path / "long.bvh", 7300)
    assert inspected(clip, "--set=clip.first_row=7290")["duration"] == 9


@pytest.mark.heavy
def test_a_slow_clip_is_not_held_as_30_poses_a_second(tmp_path: Path) -> None:
    def peak_bytes(rows: int) -> int:
        command = [TUMBLE, "inspect", save_at_1_hz(tmp_path / "slow.bvh", rows)]
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", *command], capture_output=True, check=True
        )
        return 1024 * int(done.stderr.split()[-1])

    pose_bytes = 15 * 7 * 8
    assert peak_bytes(2100) - peak_bytes(100) < 2000 * 30 * pose_bytes * 0.6
