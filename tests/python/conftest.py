import pytest
from folders import make_library

import tumble


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Two takes of each of three subjects."""
    root = tmp_path_factory.mktemp("clips")
    for subject in range(3):
        make_library(root / f"s{subject}", 2, first=2 * subject)
    return root


@pytest.fixture(scope="module")
def made(clips, tmp_path_factory):
    """The same dataset as a file and as a folder."""
    root = tmp_path_factory.mktemp("made")
    labels = {"labels.pattern": "{subject}/*.bvh"}
    return [
        tumble.run(clips, root / name, preset="push", episodes=3, set=labels, part_size=0.3).path
        for name in ("file.h5", "folder")
    ]
