"""The C++ library, as a program of its user's finds it once it is installed."""

import csv
import shutil
import subprocess

import numpy as np
import pytest
from folders import episodes
from harness import BUILD, ROOT, WALK, read_rigs, tumble

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("library")]


def call(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It is moved after it is installed, as a package manager would move it."""
    folder = tmp_path_factory.mktemp("library")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "prefix")
    shutil.rmtree(folder)


def built(source, prefix, folder):
    flags = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wshadow -Werror"
    call("cmake", "-S", source, "-B", folder, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", flags)
    call("cmake", "--build", folder)
    return folder


def test_the_installed_example_gives_what_the_command_does(prefix, tmp_path):
    hello = built(prefix / "share/doc/tumble/examples/cpp", prefix, tmp_path / "build") / "hello"
    said = dict(line.split() for line in call(hello, WALK, tmp_path / "a.h5").splitlines())
    tumble("run", WALK, "--episodes=8", "-o", tmp_path / "b.h5", preset=None)
    assert episodes(tmp_path / "a.h5") == episodes(tmp_path / "b.h5")
    (row,) = csv.DictReader(tumble("score", WALK).stdout.splitlines())
    assert float(said["score"]) == pytest.approx(float(row["score"]), abs=1e-3)
    rig = read_rigs(tmp_path / "b.h5")["humanoid"]
    weight = 9.81 * np.sum(rig["episodes/mass"][0])
    assert float(said["mean_ground_force"]) == pytest.approx(weight, rel=0.03)
    assert said["episodes"] == "8" and 0 < float(said["pelvis_height"]) < 0.4


def test_the_whole_interface_works(prefix, tmp_path):
    call(built(ROOT / "tests" / "library", prefix, tmp_path / "build") / "use", WALK, tmp_path)


def test_the_library_shows_nothing_of_its_insides(prefix):
    (library,) = prefix.glob("lib*/libtumble.so")
    symbols = call("nm", "--dynamic", "--demangle", "--defined-only", library).splitlines()
    ours = [line for line in symbols if line.split()[1] == "T"]
    assert len(ours) > 20 and [line for line in ours if " tumble::api::" not in line] == []
