"""Bones that an FBX or glTF file does not name, and stored files that use 0.1's names for them."""

import re

import h5py
import pytest
from exports import read_glb
from fbx_text import fbx_text
from game_rigs import Gltf, horse, person
from harness import episode_bits, inspected, run, tumble
from takes import walk

SHORT = ("--preset=track", "--duration=0.2")


def as_stored(text):
    return re.sub(r"unnamed_(\d+)", r"nodes[\1]", text).replace("scene_root", "ROOT")


def beside_a_prop(take):
    """The scene's root is a bone only where it holds several trees of nodes."""
    file = Gltf({"a": take})
    target = {"node": len(file.names), "path": "rotation"}
    file.text["animations"][0]["channels"].append({"sampler": 1, "target": target})
    file.text["nodes"].append({"name": "Prop", "translation": [0, 0, 1]})
    return file


def without_names(take, path):
    file = beside_a_prop(take)
    for node in file.text["nodes"]:
        del node["name"]
    return file.save(path), file.names


def bone_names(clip):
    return [bone["name"] for bone in inspected(clip)["bones"]]


def test_the_root_and_unnamed_nodes_get_names(tmp_path):
    clip, names = without_names(person(), tmp_path / "a.glb")
    named = [name for name in bone_names(clip) if not name.endswith("/end")]
    assert named == ["scene_root", *(f"unnamed_{n}" for n in range(len(names) + 1))]
    take = walk()
    take.add("Prop", None, [0, 0, 100])
    (tmp_path / "a.fbx").write_text(fbx_text({"a": take}))
    assert bone_names(tmp_path / "a.fbx")[0] == "scene_root"


def test_a_stored_job_finds_its_bones(tmp_path, out):
    clip, names = without_names(person(), tmp_path / "a.glb")
    head = names.index("Head")
    assert f"unnamed_{head}" not in run(out, clip, *SHORT)["clips/bone"][0]
    rig = run(out, clip, *SHORT, "--set", f'clip.bones.head="nodes[{head}]"')
    assert rig["clips/bone"][0, 3] == f"unnamed_{head}"


@pytest.mark.parametrize(("stored", "now"), [("nodes[4]", "unnamed_4"), ("nodes*", "unnamed_*")])
def test_a_stored_job_finds_its_bodies(tmp_path, out, stored, now):
    clip, _ = without_names(horse()[0], tmp_path / "a.glb")

    def episodes(name):
        (tmp_path / "job.toml").write_text(f'[bodies."{name}"]\nstate = "unpowered"\n')
        return list(episode_bits(run(out, clip, *SHORT, "--job", tmp_path / "job.toml")).values())

    assert episodes(stored) == episodes(now) != episodes("unnamed_9")


def test_a_stored_rig_file_finds_its_bones(tmp_path, out):
    clip, _ = without_names(horse()[0], tmp_path / "a.glb")
    tumble("rig", clip, "-o", rig_file := tmp_path / "rig.toml")
    now = run(out, clip, *SHORT, "--rig", rig_file)
    rig_file.write_text(as_stored(rig_file.read_text()))
    stored = run(out, clip, *SHORT, "--rig", rig_file)
    assert stored["bodies/name"][0] == "nodes[0]"
    assert (stored["clips/bone"] == now["clips/bone"]).all()
    assert (stored["frames/body_pos"] == now["frames/body_pos"]).all()


@pytest.mark.parametrize(
    ("hips", "stored", "now"),
    [
        ("Back", "ROOT", "scene_root"),
        ("Back", "RootNode", "scene_root"),
        ("ROOT", "ROOT#2", "ROOT"),
    ],
)
def test_a_stored_rig_file_finds_the_root_or_its_namesake(tmp_path, out, hips, stored, now):
    take = horse()[0].rename(lambda name: hips if name == "Back" else name)
    clip = beside_a_prop(take).save(tmp_path / "a.glb")
    tumble("rig", clip, "-o", rig_file := tmp_path / "rig.toml")
    rig_file.write_text(rig_file.read_text().replace(f'bone = "{hips}"', f'bone = "{stored}"'))
    assert run(out, clip, *SHORT, "--rig", rig_file)["clips/bone"][0, 0] == now


def test_a_stored_dataset_exports_the_bones_that_only_its_clip_moves(tmp_path, out):
    clip, _ = without_names(person(), tmp_path / "a.glb")
    run(out, clip, *SHORT)

    def exported():
        tumble("export", out, "-o", tmp_path / "b.glb", "--overwrite")
        text, _ = read_glb(tmp_path / "b.glb")
        keys = (tmp_path / "b.glb").read_bytes()[-text["buffers"][0]["byteLength"] :]
        return [node["name"] for node in text["nodes"]], keys

    names, keys = exported()
    with h5py.File(out, "r+") as file:
        column = file["rigs/humanoid/bones/name"]
        column[:] = [as_stored(name) for name in column.asstr()]
    assert exported() == ([as_stored(name) for name in names], keys)
    clip.unlink()
    assert exported()[1] != keys
