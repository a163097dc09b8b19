"""Measures falls and stumbles as docs/results.md gives them.

falls.py CLIPS... [--episodes N] [--standing CLIP...]
"""

import argparse
import resource
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import tumble

HEAD, HANDS = 3, [6, 9]
FPS = 30
# Mean forces over a frame, in body weights.
HEAD_HIT, HAND_HIT, AIRBORNE = 0.25, 0.1, 0.05


def core_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def simulate(clips: list[Path], out: Path, **settings: Any) -> tuple[list[tumble.Episode], float]:
    """The episodes, and the core-seconds that each second of them took."""
    start = core_seconds()
    made = tumble.run(clips, out, overwrite=True, **settings)
    spent = core_seconds() - start
    episodes = list(tumble.open(made, rig="humanoid"))
    return episodes, spent * FPS / sum(episode.length for episode in episodes)


def loads(episode: tumble.Episode, since: float) -> Any:
    force = episode["ground_force"][int(since * FPS) :]
    return np.linalg.norm(force, axis=-1) / (9.81 * episode["mass"].sum())


def print_falls(name: str, episodes: list[tumble.Episode]) -> None:
    falls = [episode for episode in episodes if episode["fall_time"] >= 0]
    peaks = np.array([loads(fall, fall["fall_time"]).max(axis=0) for fall in falls])
    speeds = [-fall["body_vel"][:, 0, 2].min() for fall in falls]
    times = [fall["impact_time"] - fall["fall_time"] for fall in falls if fall["impact_time"] >= 0]
    print(
        f"{name}: {len(falls)} of {len(episodes)} fall, {len(times)} with an impact; "
        f"head {np.mean(peaks[:, HEAD] > HEAD_HIT):.0%}, "
        f"or {np.mean(peaks[:, HEAD] > 0.005):.0%} with any touch; "
        f"hand {np.mean(peaks[:, HANDS].max(axis=1) > HAND_HIT):.0%}; "
        f"pelvis {np.mean(speeds):.2f} ± {np.std(speeds):.2f} m/s; "
        f"to impact {np.mean(times):.2f} ± {np.std(times):.2f} s; "
        f"{np.mean([fall['rest_time'] >= 0 for fall in falls]):.0%} come to rest"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--episodes", type=int, default=4, help="of stumble, for each clip")
    parser.add_argument("--standing", nargs="*", type=Path, default=[], help="clips that stand")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.h5")
        for reflexes in (False, True):
            settings = {"reflexes.enabled": reflexes}
            episodes, _ = simulate(args.clips, out, preset="fall", episodes=16, set=settings)
            print_falls(f"fall, reflexes {reflexes}", episodes)

        episodes, cost = simulate(args.clips, out, preset="stumble", episodes=args.episodes, seed=7)
        print_falls(f"stumble, {cost:.2f} core-s/s", episodes)
        for cause in sorted({episode["cause"] for episode in episodes}):
            outcomes = [episode["outcome"] for episode in episodes if episode["cause"] == cause]
            print(f"  {cause or 'no cause'}: {sum(outcomes)} of {len(outcomes)} fall")

        if args.standing:
            shove = {"events.shove": {"speed": 1, "time": 0.3}, "events.end.time": 2}
            episodes, _ = simulate(
                args.standing, out, preset="stumble", episodes=12, seed=7, set=shove
            )
            stood = [episode for episode in episodes if episode["outcome"] == 0]
            hops = sum((loads(episode, 0).sum(axis=1) < AIRBORNE).any() for episode in stood)
            print(
                f"standing: {len(stood)} of {len(episodes)} recover, {hops} with a frame in the air"
            )


if __name__ == "__main__":
    main()
