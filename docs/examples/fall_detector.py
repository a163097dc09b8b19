"""Trains a small fall detector on a simulated waist IMU, and scores it on clips it has not seen.

python fall_detector.py CLIPS...
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tumble

FPS, LENGTH = 50, 100


def describe(window: dict[str, Any]) -> NDArray[Any]:
    """The label, and then a few figures for each quarter of the window."""
    impact = window["impact_time"] * FPS - window["start"]
    is_fall = window["fall_time"] >= 0 and 0.25 * LENGTH <= impact < 0.75 * LENGTH
    is_clear = window["fall_time"] < 0 or not -0.25 * LENGTH <= impact < 1.25 * LENGTH
    figures = [np.array([1 if is_fall else 0 if is_clear else np.nan])]
    # Gravity shows how upright the wearer is.
    figures += [window["imu_acc"][:, 0, 2].reshape(4, -1).mean(axis=1)]
    for name in ("imu_acc", "imu_gyro"):
        size = np.linalg.norm(window[name][:, 0], axis=-1).reshape(4, -1)
        figures += [np.log1p(f(size, axis=1)) for f in (np.min, np.max, np.mean, np.std)]
    return np.concatenate(figures)


def examples(data: tumble.Dataset) -> tuple[NDArray[Any], NDArray[Any]]:
    """Without the windows that hold only a piece of a fall."""
    fields = ["imu_acc", "imu_gyro", "fall_time", "impact_time"]
    windows = data.windows(LENGTH, stride=25, fields=fields, transform=describe)
    rows = np.array([windows[i] for i in range(len(windows))])
    rows = rows[~np.isnan(rows[:, 0])]
    return rows[:, 1:], rows[:, 0]


def train(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    """Logistic regression, in which the two classes weigh the same."""
    weight = np.where(y == 1, 0.5 / y.sum(), 0.5 / (1 - y).sum())
    model = np.zeros(x.shape[1])
    for _ in range(1000):
        model -= 0.3 * (x.T @ (weight * (1 / (1 + np.exp(-x @ model)) - y)) + 1e-3 * model)
    return model


with tempfile.TemporaryDirectory() as folder:
    made = tumble.run(
        sys.argv[1:],
        Path(folder, "falls.h5"),
        preset="fall",
        episodes=48,
        duration=20,
        fps=FPS,
        fields=["imu_acc", "imu_gyro"],
        set={"sensors.belt": {"body": "pelvis", "acc_noise": 0.05, "gyro_noise": 0.01}},
    )
    seen, unseen = tumble.open(made, rig="humanoid").split(0.3, by="clip")
    (x, y), (test_x, test_y) = examples(seen), examples(unseen)

mean, std = x.mean(0), x.std(0)
x, test_x = (np.c_[(values - mean) / std, np.ones(len(values))] for values in (x, test_x))
alarms = test_x @ train(x, y) > 0
print(f"On unseen clips, of {len(test_y)} windows:")
print(f"  falls found: {alarms[test_y == 1].mean():.1%}")
print(f"  false alarms: {alarms[test_y == 0].mean():.1%}")
