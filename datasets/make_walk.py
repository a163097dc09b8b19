#!/usr/bin/env python3
"""Prints walk.bvh: a synthetic walk whose feet roll from heel to toe and do not slide.

It is in centimetres, Y up, and faces +Z.
"""

from math import acos, atan2, cos, degrees, hypot, pi, radians, sin

RATE, SECONDS = 30, 5
CYCLE, STRIDE, STANCE = 1.1, 112.0, 0.6  # seconds, centimetres, and share of the cycle
THIGH, SHIN, ANKLE_HEIGHT, HEEL, BALL = 43.0, 42.0, 7.5, 5.0, 14.0

Offset = tuple[float, float, float]


def chain(bones: list[tuple[str, Offset]], end: Offset, depth: int) -> list[str]:
    if not bones:
        pad = "  " * depth
        return [f"{pad}End Site", pad + "{", f"{pad}  OFFSET {text(end)}", pad + "}"]
    return joint(*bones[0], chain(bones[1:], end, depth + 1), depth)


def joint(name: str, offset: Offset, children: list[str], depth: int) -> list[str]:
    pad = "  " * depth
    channels = "3" if depth else "6 Xposition Yposition Zposition"
    return [
        f"{pad}{'JOINT' if depth else 'ROOT'} {name}",
        pad + "{",
        f"{pad}  OFFSET {text(offset)}",
        f"{pad}  CHANNELS {channels} Zrotation Xrotation Yrotation",
        *children,
        pad + "}",
    ]


def text(values: Offset | list[float]) -> str:
    return " ".join(f"{round(value, 3) + 0.0:g}" for value in values)


def skeleton() -> list[str]:
    legs: list[str] = []
    top = chain([("Neck", (0, 24, 0)), ("Head", (0, 10, 1))], (0, 18, 0), 3)
    for side, x in (("Left", 1), ("Right", -1)):
        leg: list[tuple[str, Offset]] = [
            (f"{side}UpLeg", (9.5 * x, -5, 0)),
            (f"{side}Leg", (0, -THIGH, 0)),
            (f"{side}Foot", (0, -SHIN, 0)),
            (f"{side}Toe", (0, 1.5 - ANKLE_HEIGHT, BALL)),
        ]
        arm: list[tuple[str, Offset]] = [
            (f"{side}Shoulder", (4 * x, 19, 0)),
            (f"{side}Arm", (14 * x, 0, 0)),
            (f"{side}ForeArm", (29 * x, 0, 0)),
            (f"{side}Hand", (25 * x, 0, 0)),
        ]
        legs += chain(leg, (0, 0, 6), 1)
        top += chain(arm, (16 * x, 0, 0), 3)
    spine = joint("Spine", (0, 8, 0), joint("Chest", (0, 17, 0), top, 2), 1)
    return joint("Hips", (0, 0, 0), legs + spine, 0)


def smooth(t: float) -> float:
    t = min(max(t, 0), 1)
    return t * t * (3 - 2 * t)


def planted(phase: float) -> Offset:
    """The ankle's distance past its mark, its height, and the foot's pitch, toes down."""
    pitch = radians(-12 * (1 - smooth(phase / 0.12)) + 35 * max(0, (phase - 0.35) / 0.25) ** 2)
    pivot = BALL if pitch > 0 else -HEEL
    ahead = pivot * (1 - cos(pitch)) + ANKLE_HEIGHT * sin(pitch)
    return ahead, pivot * sin(pitch) + ANKLE_HEIGHT * cos(pitch), pitch


def ankle(phase: float) -> Offset:
    if phase < STANCE:
        return planted(phase)
    swing = (phase - STANCE) / (1 - STANCE)
    off, on = planted(STANCE), planted(0)
    ahead, height, pitch = (a + (b - a) * smooth(swing) for a, b in zip(off, on, strict=True))
    return ahead + STRIDE * smooth(swing), height + 5 * sin(pi * swing), pitch


def leg_angles(phase: float, hip_height: float) -> list[float]:
    ahead, height, pitch = ankle(phase)
    forward, down = ahead + STRIDE * (0.26 - phase), hip_height - height
    reach = min(hypot(forward, down), THIGH + SHIN - 0.1)
    hip = -atan2(forward, down) - acos((THIGH**2 + reach**2 - SHIN**2) / (2 * THIGH * reach))
    knee = pi - acos((THIGH**2 + SHIN**2 - reach**2) / (2 * THIGH * SHIN))
    toes = -max(pitch, 0) if phase < STANCE else 0
    return [v for angle in (hip, knee, pitch - hip - knee, toes) for v in (0, degrees(angle), 0)]


def row(time: float) -> list[float]:
    phase = time / CYCLE
    height = 94.3 - 1.7 * cos(4 * pi * (phase - 0.03))
    swing = cos(2 * pi * phase)
    values = [0, height, STRIDE * phase, 0, 0, 0]
    values += leg_angles(phase % 1, height - 5) + leg_angles((phase + 0.5) % 1, height - 5)
    values += [0, 2, 3 * swing, 0, 1, 3 * swing, 0, 0, -5 * swing, 0, -2, 0]
    for x in (1, -1):
        values += [0, 0, 0, -78 * x, 0, 18 * swing, 0, 0, -25 * x + 10 * swing, 0, 0, 0]
    return values


def main() -> None:
    rows = [text(row(i / RATE)) for i in range(RATE * SECONDS + 1)]
    header = ["MOTION", f"Frames: {len(rows)}", f"Frame Time: {1 / RATE:.7f}"]
    print("HIERARCHY", *skeleton(), *header, *rows, sep="\n")


if __name__ == "__main__":
    main()
