"""Reads exported files with no help from Tumble."""

import json
import struct
import sys

import numpy as np
from harness import SHARED, rotations
from scipy.spatial.transform import Rotation


def read_bvh(path):
    """With the shared reader."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(SHARED / "tools"))
    import bvh

    return bvh.read(path)


def euler_tracks(path):
    """Each joint's order, and its angles as [key, 3]."""
    head, motion = path.read_text().split("\nMOTION\n")
    values = np.loadtxt(motion.splitlines()[2:], ndmin=2)
    tracks, column = [], 0
    for words in (line.split() for line in head.splitlines()):
        if words[0] == "CHANNELS":
            column += int(words[1])
            tracks.append(("".join(word[0] for word in words[-3:]), values[:, column - 3 : column]))
    return tracks


def assert_continuous(angles):
    """Each key is unwrapped, and is the nearer of its two triples."""
    steps = np.diff(angles, axis=0)
    other = (angles[1:] * [1, -1, 1] + 180 - angles[:-1] + 180) % 360 - 180
    assert (np.abs(steps) <= 180).all()
    assert (np.linalg.norm(steps, axis=1) <= np.linalg.norm(other, axis=1) + 1e-3).all()


def excess_step(order, angles):
    """The most by which an angle's step passes the bone's own turn, in degrees."""
    turns = Rotation.from_euler(order, angles, degrees=True)
    if len(angles) < 2:
        return 0
    own = np.degrees((turns[1:] * turns[:-1].inv()).magnitude())
    return (np.abs(np.diff(angles, axis=0)).max(axis=1) - own).max()


def place(parents, positions, turns):
    """From [key, bone, 3] and a Rotation for each bone, all local, to the world."""
    positions, turns = positions.astype(float), list(turns)
    for bone, parent in enumerate(parents):
        if parent >= 0:
            positions[:, bone] = positions[:, parent] + turns[parent].apply(positions[:, bone])
            turns[bone] = turns[parent] * turns[bone]
    return positions


def npz_positions(take):
    turns = map(rotations, take["bone_local_quat"].swapaxes(0, 1))
    return place(take["bone_parent"], take["bone_local_pos"], turns)


def to_world(matrix, positions):
    return positions @ matrix[:3, :3].T + matrix[:3, 3]


def read_glb(path):
    """Its text, and a function that gives an accessor's numbers."""
    data = path.read_bytes()
    magic, version, length, size = struct.unpack("<4sIII", data[:16])
    assert (magic, version, length, size % 4) == (b"glTF", 2, len(data), 0)
    text = json.loads(data[20 : 20 + size])

    def numbers(index):
        accessor = text["accessors"][index]
        view = text["bufferViews"][accessor["bufferView"]]
        kind = {5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        own = data[28 + size + view["byteOffset"] :][: view["byteLength"]]
        return np.frombuffer(own, kind).reshape(accessor["count"], -1)

    return text, numbers


def glb_positions(path):
    """Each bone's, by name, with Z up."""
    text, numbers = read_glb(path)
    nodes = text["nodes"][: len(text["skins"][0]["joints"])]
    (animation,) = text["animations"]
    keys = len(numbers(animation["samplers"][0]["input"]))
    positions = np.tile([node["translation"] for node in nodes], (keys, 1, 1))
    turns = [Rotation.identity(keys)] * len(nodes)
    for channel in animation["channels"]:
        values = numbers(animation["samplers"][channel["sampler"]]["output"]).astype(float)
        if channel["target"]["path"] == "rotation":
            turns[channel["target"]["node"]] = Rotation.from_quat(values)
        else:
            positions[:, channel["target"]["node"]] = values
    above = {child: i for i, node in enumerate(nodes) for child in node.get("children", ())}
    world = place([above.get(i, -1) for i in range(len(nodes))], positions, turns)
    return {node["name"]: world[:, i, [0, 2, 1]] * [1, -1, 1] for i, node in enumerate(nodes)}
