"""Puts an episode on an armature that is already in a Blender scene, as a new action.

    tumble export OUT --episode 0 -o take.npz
    blender scene.blend --python apply_in_blender.py -- take.npz [--armature NAME] [--save FILE]

In Blender's text editor, select the armature and run this, and it asks for the file.
"""

import argparse
import itertools
import re
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion
from numpy.typing import NDArray

Array = NDArray[Any]


def bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition(":")[2]).lower()


def unnumbered(name: str) -> str:
    """Blender numbers a name that is taken."""
    return bare(re.sub(r"\.\d{3}$", "", name))


def match_bones(names: list[str], is_end: Array, armature: Any) -> dict[int, Any]:
    """Importers change spaces, cut names short, and keep or drop a namespace."""
    bones = armature.data.bones
    found: dict[int, Any] = {}

    def plain(name: str) -> str:
        return re.sub(r"\s+", "_", name).encode()[:63].decode(errors="ignore")

    for key in (plain, bare, unnumbered):
        for index, name in enumerate(names):
            free = [b for b in bones if key(b.name) == key(name) and b not in found.values()]
            if free and index not in found and not is_end[index]:
                found[index] = free[0]
    if not found:
        raise ValueError(
            f"{armature.name} has none of the episode's bones, such as {names[0]}; "
            "choose an armature of the clip's own skeleton"
        )
    return found


def find_origin(take: Any, bones: dict[int, Any], armature: Any) -> Array:
    """The world's origin in the armature's space, if the clip has the object itself as a bone.

    That is so for an FBX or glTF file's armature that is moved or animated. The episode then goes
    where it was in that file, and otherwise wherever the object is.
    """
    index = take["bone_parent"][min(bones)]
    while index >= 0:
        if unnumbered(str(take["bone_name"][index])) == unnumbered(armature.name):
            return np.array(armature.matrix_world.inverted().translation)
        index = take["bone_parent"][index]
    return np.zeros(3)


def find_axes(take: Any, bones: dict[int, Any], armature: Any) -> tuple[Array, float]:
    """The turn and the scale that take the source file's space to the armature's own.

    The rest poses tell, so it does not matter which axis conversion an importer has applied.
    """
    parents, rest = take["bone_parent"], take["bone_offset"].copy()
    own, theirs = [np.zeros(3)], [np.zeros(3)]
    for index, parent in enumerate(parents):
        rest[index] += rest[parent] if parent >= 0 else 0
        if index in bones and parent in bones:
            own.append(rest[index] - rest[parent])
            theirs.append(np.array(bones[index].head_local - bones[parent].head_local))
    sizes = float(np.linalg.norm(own)), float(np.linalg.norm(theirs))
    likeness = np.transpose(theirs) @ np.array(own) / max(sizes[0] * sizes[1], 1e-30)

    # Where they do not, as for a straight chain, the source's up is to be the world's.
    up = str(take["bone_up"])
    up_axis = np.eye(3)["xyz".index(up[-1])] * (-1 if up[0] == "-" else 1)
    to_world = np.array(armature.matrix_world.to_3x3().normalized())
    likeness += 1e-4 * np.outer(to_world[2], up_axis) + 1e-6 * np.diag([2, 1, 1])
    # The source's axes lie along the object's, or along the world's if the file turned the object.
    turns = (
        axes @ np.array(rows) * signs
        for axes in (np.eye(3), to_world.T)
        for rows in itertools.permutations(np.eye(3))
        for signs in itertools.product((1, -1), repeat=3)
    )
    turn = max((t for t in turns if np.linalg.det(t) > 0), key=lambda t: (t * likeness).sum())
    if min(sizes) > 1e-3 * max(sizes) and (turn * likeness).sum() < 0.98:
        print(
            f"warning: the rest pose of {armature.name} is not the clip's; the motion will differ"
        )

    lengths = np.linalg.norm(own, axis=1), np.linalg.norm(theirs, axis=1)
    is_long = lengths[0] > 0.1 * lengths[0].max()
    return turn, float(np.median(lengths[1][is_long] / lengths[0][is_long])) if any(is_long) else 1


def source_poses(take: Any) -> Array:
    """Each bone's matrix in the source file's space, as [frame, bone, 4, 4]."""
    quats = take["bone_local_quat"]
    poses = np.tile(np.eye(4), (*quats.shape[:2], 1, 1))
    poses[..., :3, :3] = [[Quaternion(quat).to_matrix() for quat in row] for row in quats]
    poses[..., :3, 3] = take["bone_local_pos"]
    for index, parent in enumerate(take["bone_parent"]):
        if parent >= 0:
            poses[:, index] = poses[:, parent] @ poses[:, index]
    return poses


def find_bases(take: Any, armature: Any) -> dict[str, Array]:
    """The `matrix_basis` of each matched bone, at each frame."""
    bones = match_bones([str(n) for n in take["bone_name"]], take["bone_end_site"], armature)
    turn, scale = find_axes(take, bones, armature)
    origin = find_origin(take, bones, armature)
    index_of = {bone.name: index for index, bone in bones.items()}
    poses = source_poses(take)
    bases = {}

    def visit(bone: Any, above: Array) -> None:
        """`above` takes the parent from its rest to its pose."""
        rest = np.array(bone.matrix_local)
        pose = above @ rest
        if bone.name in index_of:
            source = poses[:, index_of[bone.name]]
            wanted = np.tile(np.eye(4), (len(poses), 1, 1))
            wanted[:, :3, :3] = turn @ source[:, :3, :3] @ turn.T @ rest[:3, :3]
            wanted[:, :3, 3] = origin + scale * source[:, :3, 3] @ turn.T
            bases[bone.name], pose = np.linalg.inv(pose) @ wanted, wanted
        for child in bone.children:
            visit(child, pose @ np.linalg.inv(rest))

    for root in (bone for bone in armature.data.bones if bone.parent is None):
        visit(root, np.eye(4))
    return bases


def free_moving_bones(armature: Any, bases: dict[str, Array]) -> None:
    """Blender ignores the location of a bone that is connected to its parent."""
    bones = armature.data.bones
    least = 1e-4 * max(bone.length for bone in bones)
    moving = [n for n in bases if bones[n].use_connect and np.abs(bases[n][:, :3, 3]).max() > least]
    if moving:
        bpy.context.view_layer.objects.active = armature
        bpy.ops.object.mode_set(mode="EDIT")
        for name in moving:
            armature.data.edit_bones[name].use_connect = False
        bpy.ops.object.mode_set(mode="OBJECT")


def apply_episode(path: Path, armature: Any) -> None:
    """Keys it from frame 1 on, and gives the scene its rate and length. The old action is kept."""
    if armature is None or armature.type != "ARMATURE":
        raise ValueError("there is no armature to put it on; select one, or give --armature NAME")
    if path.suffix.lower() != ".npz":
        raise ValueError(f"{path}: give the .npz file that `tumble export` writes")
    take = dict(np.load(path))
    bases = find_bases(take, armature)
    free_moving_bones(armature, bases)

    animation = armature.animation_data or armature.animation_data_create()
    if animation.action:
        animation.action.use_fake_user = True
    animation.action = bpy.data.actions.new(path.stem)
    for bone in armature.pose.bones:
        bone.matrix_basis = Matrix()
        if bone.name in bases:
            bone.rotation_mode = "QUATERNION"
        last = Quaternion()
        for frame, basis in enumerate(bases.get(bone.name, ()), start=1):
            bone.matrix_basis = Matrix(basis.tolist())
            if bone.rotation_quaternion.dot(last) < 0:
                bone.rotation_quaternion.negate()
            last = bone.rotation_quaternion.copy()
            for channel in ("location", "rotation_quaternion"):
                bone.keyframe_insert(channel, frame=frame, group=bone.name)

    scene, fps = bpy.context.scene, float(take["fps"])
    scene.render.fps = max(round(fps), 1)
    scene.render.fps_base = scene.render.fps / fps
    scene.frame_start, scene.frame_end = 1, len(take["bone_local_quat"])
    scene.frame_set(1)


def choose_armature(name: str | None = None) -> Any:
    """The one of that name, or else the active one, or else the only one."""
    armatures = [own for own in bpy.context.scene.objects if own.type == "ARMATURE"]
    if name is not None:
        return bpy.context.scene.objects.get(name)
    return armatures[0] if len(armatures) == 1 else bpy.context.view_layer.objects.active


class ApplyEpisode(bpy.types.Operator):  # type: ignore[misc]
    bl_idname = "import_anim.tumble_episode"
    bl_label = "Apply Tumble episode"
    filepath: bpy.props.StringProperty(subtype="FILE_PATH")  # type: ignore[valid-type]

    def invoke(self, context: Any, _event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, _context: Any) -> set[str]:
        apply_episode(Path(self.filepath), choose_armature())
        return {"FINISHED"}


def main() -> None:
    if "--" not in sys.argv and not bpy.app.background:
        bpy.utils.register_class(ApplyEpisode)
        bpy.ops.import_anim.tumble_episode("INVOKE_DEFAULT")
        return
    parser = argparse.ArgumentParser("apply_in_blender.py", description=__doc__.splitlines()[0])
    parser.add_argument("episode", type=Path, help="from `tumble export`, as .npz")
    parser.add_argument("--armature", help="its object's name; default: the only or the active one")
    parser.add_argument("--save", type=Path, help="a .blend file to save the scene as")
    args = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])
    try:
        apply_episode(args.episode, choose_armature(args.armature))
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if args.save:
        bpy.ops.wm.save_as_mainfile(filepath=str(args.save.absolute()))


if __name__ == "__main__":
    main()
