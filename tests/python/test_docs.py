"""The docs stay true. tests/host/docs_test.cpp checks their tables of keys, flags and fields."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, ROOT, WALK, run
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import binary_dilation

DOCS = ROOT / "docs"
TORCH = ROOT / "build-torch" / "bin" / "python"
TUTORIAL_CLIPS = Path("/usr/share/assimp/models/BVH")
TUTORIAL = DOCS / "guides" / "tutorial.md"
TITLE_HEIGHT = 26  # pixels at the top of a contact sheet, whose legend is coloured text
MIN_CHROMA = 60  # of 255; text, axes, the floor and shadows have less
MAX_MOVED_SHARE = 0.002  # another plan for the same clips moves ten times as much


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", TUTORIAL.read_text(), re.S)


def printed(folder, *command):
    env = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    return subprocess.check_output(command, cwd=folder, env=env, text=True)


def coloured(picture):
    """Marks the characters, arrows and curves. Text is grey, so its font does not matter."""
    pixels = np.asarray(picture.convert("RGB"))[TITLE_HEIGHT:]
    return np.ptp(pixels, axis=-1) >= MIN_CHROMA


def moved_share(first, second):
    """The share of two pictures' coloured pixels that are over a pixel from any in the other."""
    assert first.size == second.size
    a, b = coloured(first), coloured(second)
    near = np.ones((3, 3), bool)
    moved = (a & ~binary_dilation(b, near)) | (b & ~binary_dilation(a, near))
    return moved.sum() / (a.sum() + b.sum())


def tutorial_picture(name):
    return Image.open(DOCS / "images" / f"tutorial-{name}.png")


def test_pictures_may_differ_in_their_font_but_not_in_one_frame():
    sheet = tutorial_picture("motion").convert("RGB")
    frame_width, row_height = sheet.width // 8, sheet.height // 3

    relettered = sheet.copy()
    pen, font = ImageDraw.Draw(relettered), ImageFont.load_default(17)
    pen.rectangle((0, 0, sheet.width, TITLE_HEIGHT - 1), "white")
    pen.text((sheet.width - 300, 2), "ground push assist reference", "green", font)
    for top in range(TITLE_HEIGHT, sheet.height, row_height):
        for left in range(0, sheet.width, frame_width):
            pen.text((left + 8, top + 6), "0.0 s", "grey", font)
    assert moved_share(sheet, relettered) < MAX_MOVED_SHARE

    repeated = sheet.copy()
    repeated.paste(sheet.crop((0, 0, frame_width, row_height)), (frame_width, 0))
    assert moved_share(sheet, repeated) > MAX_MOVED_SHARE


@pytest.mark.skipif(not TUTORIAL_CLIPS.is_dir(), reason="assimp-testmodels is absent")
def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path):
    (tmp_path / "falls.toml").write_text(*blocks("toml"))
    guesses, summary, opened, batch = blocks("text")
    said = printed(tmp_path, "bash", "-ec", "".join(blocks("sh")))
    assert set((guesses + summary).splitlines()) <= set(said.splitlines())

    opening, plotting, loading = blocks("python")
    assert printed(tmp_path, sys.executable, "-c", opening + plotting) == opened
    for name in ("motion", "falls", "watch"):
        with Image.open(tmp_path / f"{name}.png") as made:
            assert moved_share(made, tutorial_picture(name)) < MAX_MOVED_SHARE, (
                f"copy {made.filename} to docs/images/tutorial-{name}.png, and check its text"
            )

    if not TORCH.exists():
        pytest.skip("the last step needs torch; see `scripts/setup torch`")
    # Conda's libraries must load before the system's older ones, which the build links.
    assert (
        printed(tmp_path, TORCH, "-c", "import ssl, torch\n" + opening + loading) == opened + batch
    )


def test_every_stored_array_is_documented(tmp_path):
    rig = run(
        tmp_path / "out.h5",
        WALK,
        "--preset=stumble",
        "--duration=0.1",
        "--set=subjects.young={}",
        "--fields=+imu_acc",
    )
    page = (DOCS / "reference" / "dataset.md").read_text()
    documented = set(re.findall(r"`(?:\w+/)?(\w+)[`\[]", page))
    assert {path.split("/")[-1] for path in rig if "/drawn/" not in path} <= documented


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *DOCS.rglob("*.md")]:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = {re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings}
                assert anchor in anchors, f"{page.name}: {name}#{anchor}"


def test_each_folder_includes_only_those_above_it_in_the_layout():
    text = (DOCS / "development.md").read_text()
    order = re.findall(r"^\| `((?:kernels|host)/\w+)` \|", text, re.M)
    folders = [path for top in ("kernels", "host") for path in (ROOT / top).iterdir()]
    assert set(order) == {str(path.relative_to(ROOT)) for path in folders if path.is_dir()}
    for place, folder in enumerate(order):
        for file in (ROOT / folder).rglob("*.[ch]*"):
            included = set(re.findall(r'#include "(\w+/\w+)/', file.read_text()))
            assert included <= set(order[: place + 1]), file
            assert folder != "host/python" or "host/cli" not in included
