"""The usual inputs of motion models, from NumPy arrays with any leading axes.

Quaternions are `w x y z`. The world has Z up, and a humanoid's bodies face their +X.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble.episode import Episode
from tumble.errors import InputError
from tumble.rig import Rig

Array = NDArray[Any]

CONTACT_FIELDS = ("contact",)


def conjugate(quat: Array) -> Array:
    """The opposite rotation."""
    return np.concatenate([quat[..., :1], -quat[..., 1:]], axis=-1)


def multiply(first: Array, second: Array) -> Array:
    """The rotation by `second` and then by `first`."""
    w, v, x, u = first[..., :1], first[..., 1:], second[..., :1], second[..., 1:]
    scalar = w * x - (v * u).sum(-1, keepdims=True)
    return np.concatenate([scalar, w * u + x * v + np.cross(v, u)], axis=-1)


def rotate(quat: Array, vector: Array) -> Array:
    """Rotates vectors by quaternions."""
    twice = 2 * np.cross(quat[..., 1:], vector)
    return np.asarray(vector + quat[..., :1] * twice + np.cross(quat[..., 1:], twice))


def from_rotation_vector(turn: Array) -> Array:
    """The quaternion of an axis times an angle in radians."""
    half = np.linalg.norm(turn, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half), turn * np.sinc(half / np.pi) / 2], axis=-1)


def heading(quat: Array) -> Array:
    """The part of a rotation that is about the vertical. Lying down does not upset it."""
    about_z = quat * np.array([1, 0, 0, 1], quat.dtype)
    size = np.linalg.norm(about_z, axis=-1, keepdims=True)
    unit = about_z / np.maximum(size, 1e-6)
    return np.where(size > 1e-6, unit, np.array([1, 0, 0, 0], quat.dtype))


def heading_relative(
    body_pos: Array, body_quat: Array, frame: int | None = None
) -> tuple[Array, Array]:
    """Positions and rotations as seen from the floor under the root, facing as it does.

    Each frame is seen from its own root, or with `frame` from that frame's, which keeps the path.
    """
    root_pos, root_quat = body_pos[..., :1, :], body_quat[..., :1, :]
    if frame is not None:
        root_pos, root_quat = root_pos[..., [frame], :, :], root_quat[..., [frame], :, :]
    back = conjugate(heading(root_quat))
    under = root_pos * np.array([1, 1, 0], body_pos.dtype)
    return rotate(back, body_pos - under), multiply(back, body_quat)


def to_heading(vectors: Array, body_quat: Array) -> Array:
    """Each body's velocities or forces, in the axes of `heading_relative`."""
    return rotate(conjugate(heading(body_quat[..., :1, :])), vectors)


def joint_rotations(body_quat: Array, parents: Sequence[int]) -> Array:
    """Each body's rotation in its parent's frame, as motors take it. The root's stays."""
    local = multiply(conjugate(body_quat[..., list(parents), :]), body_quat)
    local[..., 0, :] = body_quat[..., 0, :]
    return local


def rotation_6d(quat: Array) -> Array:
    """The first column of the rotation's matrix, and then the second."""
    x, y, _ = np.eye(3, dtype=quat.dtype)
    return np.concatenate([rotate(quat, x), rotate(quat, y)], axis=-1)


def from_rotation_6d(six: Array) -> Array:
    """The quaternion for six numbers, which need not be unit or perpendicular."""
    x = six[..., :3] / np.linalg.norm(six[..., :3], axis=-1, keepdims=True)
    z = np.cross(x, six[..., 3:])
    z = z / np.linalg.norm(z, axis=-1, keepdims=True)
    m = np.stack([x, np.cross(z, x), z], axis=-1)
    # Each row of this is the quaternion times one of its own numbers. The largest is the soundest.
    trace = np.trace(m, axis1=-2, axis2=-1)[..., None]
    axial = m[..., [2, 0, 1], [1, 2, 0]] - m[..., [1, 2, 0], [2, 0, 1]]
    inner = m + np.swapaxes(m, -1, -2) + (1 - trace[..., None]) * np.eye(3, dtype=m.dtype)
    top = np.concatenate([1 + trace, axial], axis=-1)[..., None, :]
    rows = np.concatenate([top, np.concatenate([axial[..., None], inner], axis=-1)], axis=-2)
    best = np.diagonal(rows, axis1=-2, axis2=-1).argmax(-1)[..., None, None]
    quat = np.take_along_axis(rows, best, axis=-2)[..., 0, :]
    return np.asarray(quat / np.linalg.norm(quat, axis=-1, keepdims=True))


def foot_contacts(
    episode: Mapping[str, Any],
    bodies: Iterable[str] = ("left_foot", "right_foot"),
    *,
    rig: Rig | None = None,
) -> NDArray[np.bool_]:
    """Whether each of these bodies is on the floor or the scene, as [frame, body].

    It is the field `contact`, which is derived where it is not stored. A window needs its `rig`
    given, and the CONTACT_FIELDS among its fields.
    """
    if isinstance(episode, Episode):
        rig = rig or episode.rig
    elif rig is None:
        raise TypeError("a window does not know its rig; give rig=data.rig")
    elif "contact" not in episode:
        raise InputError('the window has no field "contact"; add that to its fields')
    return np.asarray(episode["contact"][:, [rig.index(body) for body in bodies]] > 0)
