"""The figures of docs/results.md: planning a large library, and what each preset costs."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WALK = ROOT / "datasets" / "walk.bvh"


def measure(*args: str | Path) -> tuple[float, float]:
    """Seconds, and the peak of memory in MiB."""
    command = ["/usr/bin/time", "-f", "%e %M", ROOT / "build" / "tumble", "run", "--quiet", *args]
    seconds, peak = subprocess.run(command, capture_output=True, check=True).stderr.split()[-2:]
    return float(seconds), float(peak) / 1024


def plan_library(folder: Path, clips: int) -> None:
    # Planning reads only a clip's start, so a few rows of each will do.
    text = b"".join(WALK.read_bytes().splitlines(keepends=True)[:-120])
    for i in range(clips):
        subject = folder / "library" / f"subject{i // 500}"
        subject.mkdir(parents=True, exist_ok=True)
        (subject / f"take{i}.bvh").write_bytes(text + b"# %d\n" % i)
    # This shard has no part, so all that it does is plan.
    idle = (
        folder / "library",
        "-o",
        folder / "plan",
        "--episodes=8",
        "--preset=track",
        "--shard=99999/100000",
    )
    for what, more in (("new", []), ("again", []), ("more episodes", ["--episodes=16"])):
        seconds, peak = measure(*idle, *more)
        manifest = folder / "plan" / "manifest.json"
        parts = len(json.loads(manifest.read_text())["parts"])
        size = manifest.stat().st_size / 1e6
        print(f"plan, {what}: {seconds:.1f} s, {peak:.0f} MiB; {parts} parts, {size:.0f} MB")


def size_presets(folder: Path, clip: Path) -> None:
    for preset in ("keyframe", "track", "push", "fall", "drop", "unassisted"):
        out = folder / preset
        seconds, peak = measure(
            clip,
            "--preset",
            preset,
            "--episodes=1024",
            "--threads=1",
            "--device=cpu",
            "-o",
            out,
        )
        said = subprocess.check_output([ROOT / "build" / "tumble", "inspect", out, "--json"])
        hours = json.loads(said)["frames"] / 30 / 3600
        size = sum(part.stat().st_size for part in out.iterdir()) / 1e6
        print(
            f"{preset}: {seconds / hours:.1f} s and {size / hours:.0f} MB an hour; {peak:.0f} MiB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=100_000)
    parser.add_argument("--clip", type=Path, default=WALK, help="for the presets")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        size_presets(Path(folder), args.clip)
        plan_library(Path(folder), args.clips)


if __name__ == "__main__":
    main()
