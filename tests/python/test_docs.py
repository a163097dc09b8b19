"""The docs stay true. tests/host/docs_test.cpp checks their tables of keys, flags and fields."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, WALK, run
from PIL import Image

DOCS = ROOT / "docs"
TORCH = ROOT / "build-torch" / "bin" / "python"
TUTORIAL_CLIPS = Path("/usr/share/assimp/models/BVH")


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / "guides/tutorial.md").read_text(), re.S)


def printed(folder, *command):
    env = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    return subprocess.check_output(command, cwd=folder, env=env, text=True)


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
            assert made.size == Image.open(DOCS / f"images/tutorial-{name}.png").size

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
    documented = set(
        re.findall(r"`(?:\w+/)?(\w+)[`\[]", (DOCS / "reference/dataset.md").read_text())
    )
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
