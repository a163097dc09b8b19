"""How well limp episodes keep to their constraints, measured from a dataset alone."""

import itertools
import re

import numpy as np

SETTLING_FRAMES = 15  # in which any overlap of the clip's own pose is undone


def turned(quat, vector):
    twice = 2 * np.cross(quat[..., 1:], vector)
    return vector + quat[..., :1] * twice + np.cross(quat[..., 1:], twice)


def capsules(rig):
    """Each body's first shape as it meets the others: its centre, axis, half length and radius."""
    for s in np.unique(rig["shapes/body"], return_index=True)[1]:
        body, kind = rig["shapes/body"][s], rig["shapes/type"][s]
        at, turn, size = (rig[f"episodes/shape_{name}"][0, s] for name in ("pos", "quat", "size"))
        along, half, radius = 2, size[1] * (kind == "capsule"), size[0]
        if kind == "box":
            along, radius = size.argmax(), (size.sum() - size.max()) / 2
            half = size.max() - radius
        pos, quat = rig["frames/body_pos"][:, body], rig["frames/body_quat"][:, body]
        axis = turned(turn, np.eye(3, dtype="f4")[along])
        yield pos + turned(quat, at), turned(quat, axis), half, radius


def overlap(a, b):
    """Of two capsules, in each frame."""
    (centre_a, u, half_a, radius_a), (centre_b, v, half_b, radius_b) = a, b
    apart = centre_a - centre_b
    cosine, on_u, on_v = (np.einsum("ij,ij->i", *pair) for pair in ((u, v), (u, apart), (v, apart)))
    s = np.clip((cosine * on_v - on_u) / np.maximum(1 - cosine**2, 1e-6), -half_a, half_a)
    t = np.clip(s * cosine + on_v, -half_b, half_b)
    s = np.clip(t * cosine - on_u, -half_a, half_a)
    return radius_a + radius_b - np.linalg.norm(apart + s[:, None] * u - t[:, None] * v, axis=1)


def spread(values):
    """The median, the 95th percentile, and the mean of the worst twentieth."""
    return np.array(
        [*np.percentile(values, [50, 95]), np.sort(values)[-len(values) // 20 :].mean()]
    )


def measure(rig, rig_file):
    """Each figure for each episode. The episodes must be alike in length and in body."""
    excluded = [set(pair) for pair in re.findall(r'\["(.+)", "(.+)"\]', rig_file.read_text())]
    names, shapes = rig["bodies/name"], list(capsules(rig))
    deepest = np.zeros(len(rig["frames/body_pos"]))
    for a, b in itertools.combinations(range(len(names)), 2):
        if rig["bodies/parent"][b] != a and {names[a], names[b]} not in excluded:
            deepest = np.maximum(deepest, overlap(shapes[a], shapes[b]))
    ground = rig["frames/ground_force"]
    past = np.hypot(ground[..., 0], ground[..., 1]) - rig["episodes/friction"][0] * ground[..., 2]
    weight = 9.81 * rig["episodes/mass"][0].sum()

    def by_episode(rows):
        return rows.reshape(len(rig["episodes/id"]), -1)

    speed = np.linalg.norm(rig["frames/body_vel"], axis=2).max(1)
    return {
        "depth_mm": 1e3 * rig["episodes/floor_depth"],
        "limits_deg": np.degrees(rig["episodes/limit_overshoot"]),
        "overlap_mm": 1e3 * by_episode(deepest)[:, SETTLING_FRAMES:].max(1),
        "past_friction_pct": 100 * by_episode(np.maximum(past, 0).sum(1)).mean(1) / weight,
        "end_speed_mm_s": 1e3 * by_episode(speed)[:, -1],
    }
