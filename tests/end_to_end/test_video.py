"""`tumble view` to .mp4 and .gif."""

import json
import os
import resource
import shutil
import subprocess

import numpy as np
import pytest
from folders import fake_programs
from harness import WALK, run, tumble
from PIL import Image
from test_view import count

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is absent")


def decoded(path):
    """The video's stream, and its frames as [frame, y, x, 3]."""
    probe = "ffprobe", "-v", "error", "-show_streams", "-of", "json", f"file:{path}"
    (stream,) = json.loads(subprocess.check_output(probe))["streams"]
    decode = (
        "ffmpeg",
        "-v",
        "error",
        "-i",
        f"file:{path}",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-",
    )
    pixels = np.frombuffer(subprocess.check_output(decode), np.uint8)
    return stream, pixels.reshape(-1, stream["height"], stream["width"], 3)


@needs_ffmpeg
def test_an_mp4_plays_a_fall_at_its_true_speed(out):
    run(out, WALK, "--preset=drop", "--duration=1", "--fps=120")
    video = out.with_name("-a: 100%d 'b'.MP4")
    tumble("view", out, f"--output={video.name}", "--width=129", cwd=out.parent)
    stream, frames = decoded(video)
    assert (stream["width"], stream["pix_fmt"], len(frames)) == (128, "yuv420p", 30)
    assert float(stream["duration"]) == pytest.approx(1, abs=0.01)
    assert all(count(frame, "body") > 100 for frame in frames)
    assert abs(frames[0].astype(int) - frames[-1]).max() > 100
    assert sorted(path.name for path in out.parent.iterdir()) == [video.name, out.name]


@needs_ffmpeg
def test_a_gif_of_a_grid_loops_and_has_each_episode(out):
    run(out, WALK, "--preset=track", "--duration=0.4", "--episodes=5")
    tumble("view", out, "-o", out.with_suffix(".gif"), "--width=240")
    with Image.open(out.with_suffix(".gif")) as gif:
        assert (gif.n_frames, gif.info["loop"], gif.size) == (6, 0, (240, 2 * 80 + 24))
        cells = np.asarray(gif.convert("RGB"))[:160].reshape(2, 80, 3, 80, 3).swapaxes(1, 2)
    assert [count(cell, "body") > 50 for row in cells for cell in row] == [True] * 5 + [False]


@needs_ffmpeg
@pytest.mark.heavy
def test_a_long_gif_is_cut_with_a_warning(out):
    run(out, WALK, "--preset=drop", "--duration=40", "--fps=5")
    said = tumble("view", out, "-o", out.with_suffix(".gif"), "--width=64").stderr
    assert "30 s at most" in said and "from 0.2 to 30.0 s" in said


def test_without_a_working_ffmpeg_nothing_is_written_or_lost(out, tmp_path):
    run(out, WALK, "--duration=0.2")
    video = out.with_suffix(".mp4")
    video.write_text("an earlier one")
    flags = "view", out, "-o", video, "--overwrite", "--width=256"
    env = os.environ | {"PATH": str(tmp_path)}
    said = tumble(*flags, env=env, status=2).stderr
    assert "no ffmpeg" in said and "install" in said
    env = fake_programs(tmp_path, ffmpeg="echo no such encoder >&2; exit 1")
    said = tumble(*flags, env=env, status=1).stderr
    assert "no such encoder" in said and "ffmpeg failed" in said
    assert video.read_text() == "an earlier one" and len(list(out.parent.iterdir())) == 2
    assert (
        "--width"
        in tumble("view", out, "-o", out.with_suffix(".png"), "--width=99", status=2).stderr
    )


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
def test_a_video_that_does_not_fit_on_the_disk_fails_and_replaces_nothing(out, name):
    run(out, WALK, "--duration=0.5")
    video = out.with_name(name)
    tumble("view", out, "-o", video, "--width=200")
    good = video.read_bytes()

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(good) - 100,) * 2)

    done = tumble(
        "view", out, "-o", video, "--width=200", "--overwrite", status=1, preexec_fn=fill_up
    )
    assert "Wrote" not in done.stdout and video.read_bytes() == good
    assert {path.name for path in out.parent.iterdir()} == {out.name, name}
