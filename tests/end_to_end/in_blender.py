"""Run by Blender: does the tasks of a JSON file, each in an empty scene, and saves what it sees."""

import builtins
import json
import runpy
import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

# Blender 3.4's importers want a mode and a type that Python and NumPy have dropped.
plain_open = builtins.open
builtins.open = lambda path, mode="r", *a, **k: plain_open(path, mode.replace("U", ""), *a, **k)
if "bool" not in vars(np):
    np.bool = bool


def load(path, fps):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = fps
    if path.endswith(".bvh"):
        bpy.ops.import_anim.bvh(filepath=path)
    elif path.endswith(".fbx"):
        bpy.ops.import_scene.fbx(filepath=path)
    else:
        bpy.ops.import_scene.gltf(filepath=path)
    (armature,) = (own for own in bpy.data.objects if own.type == "ARMATURE")
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = map(round, armature.animation_data.action.frame_range)
    return armature


def watch(armature, path):
    """The bones in the world at each frame, and the skin at the last."""
    scene, positions = bpy.context.scene, []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        positions.append([armature.matrix_world @ bone.head for bone in armature.pose.bones])
    graph = bpy.context.evaluated_depsgraph_get()
    meshes = [own.evaluated_get(graph) for own in scene.objects if own.type == "MESH"]
    np.savez(
        path,
        names=[bone.name for bone in armature.pose.bones],
        positions=positions,
        skin=[own.matrix_world @ vertex.co for own in meshes for vertex in own.data.vertices],
        skin_bones=[
            own.vertex_groups[vertex.groups[0].group].name if vertex.groups else ""
            for own in meshes
            for vertex in own.data.vertices
        ],
        fps=scene.render.fps / scene.render.fps_base,
    )


def dress(armature, names):
    """A whole scene: skinned meshes of these names, a floor, a camera and a light."""
    for name in names:
        bpy.ops.mesh.primitive_cube_add(location=(5, 0, 9), rotation=(0.3, 1, 2))
        mesh = bpy.context.object
        mesh.name, mesh.parent = name, armature
        mesh.modifiers.new("skin", "ARMATURE").object = armature
        for bone in armature.data.bones:
            mesh.vertex_groups.new(name=bone.name).add(range(8), 1, "ADD")
    bpy.ops.mesh.primitive_plane_add(size=500)
    bpy.ops.object.camera_add(location=(300, 0, 100))
    bpy.ops.object.light_add(location=(0, 0, 300))


for task in json.loads(Path(sys.argv[-1]).read_text()):
    armature = load(task["load"], task.get("fps", 30))
    if "unapply" in task:
        # The same in the world, with the axis conversion and a scale on the object.
        held = Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(task["unapply"], 4)
        armature.data.transform(held.inverted())
        armature.matrix_world = held
    if task.get("dress"):
        dress(armature, task["dress"])
    if "move" in task:
        armature.location, armature.rotation_euler = task["move"], (0, 0, 0.5)
    if "apply" in task:
        sys.argv = ["blender", "--", task["apply"]]
        runpy.run_path(task["script"], run_name="__main__")
    if "watch" in task:
        watch(armature, task["watch"])
    for path in task.get("save", ()):
        if path.endswith(".fbx"):
            bpy.ops.export_scene.fbx(filepath=path, bake_anim_simplify_factor=0)
        else:
            kind = "GLB" if path.endswith(".glb") else "GLTF_SEPARATE"
            bpy.ops.export_scene.gltf(filepath=path, export_format=kind)
