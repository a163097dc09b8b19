#!/usr/bin/env bash
# check [--quick] [RESULTS]: compares this machine's GPU with its CPU, and measures both, in under ten
# minutes. What it prints is also written to RESULTS, by default gpu-results.txt. It fails if any bits
# differ. --quick takes tiny sizes, which suit an emulator. scripts/gpu-check packed this folder.
set -euo pipefail

compared=(--episodes=200 --duration=3)
planned=(--episodes=2 --duration=0.5)
stepping=("--episodes=1024,4096,16384,65536,131072" --duration=2 --seconds=20)
planning=("--episodes=1,8,64,512" --duration=1 --seconds=15)
on_cpu=(--episodes=4096 --duration=2)
if [[ ${1:-} == --quick ]]; then
  shift
  compared=(--episodes=3 --duration=0.1)
  planned=(--duration=0.04 --set=planner.effort=0.1 --set=start.phase=0.97)
  stepping=("--episodes=2,4" --duration=0.1 --seconds=1000)
  planning=()
  on_cpu=(--episodes=4 --duration=0.1)
fi
results=$(realpath "${1:-gpu-results.txt}")
deadline=$((SECONDS + 570))

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xzf "$(dirname "$0")/programs.tar.gz" -C "$work"
cd "$work"

# Runs a packed program, if there is time left.
packed() {
  ((SECONDS < deadline)) &&
    timeout $((deadline - SECONDS)) env LD_LIBRARY_PATH="$work${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "./$1" "${@:2}"
}

faults=0
fault() {
  echo "FAILED: $1"
  faults=$((faults + 1))
}

# h5diff passes over arrays whose shapes differ, so their listings are compared first. A listing
# without body_pos is not of a dataset, and two of those would prove nothing.
same_datasets() {
  local listing
  listing=$(packed h5ls -r "$1/rigs") && [[ $listing == *body_pos* ]] &&
    diff <(echo "$listing") <(packed h5ls -r "$2/rigs") && packed h5diff "$1" "$2" /rigs
}

compare() {
  local name=$1 team said
  shift
  packed tumble run walk.bvh "$@" --device=cpu --overwrite -q -o cpu.h5 || fault "$name on the CPU"
  for team in 1 8; do
    said=
    if packed tumble run walk.bvh "$@" --device=cuda --team=$team --overwrite -q -o gpu.h5 &&
      said=$(same_datasets cpu.h5 gpu.h5); then
      echo "$name, team $team: the same as the CPU"
    else
      fault "$name, team $team ${said:0:500}"
    fi
  done
}

measure() {
  printf '\n== tumble bench %s\n' "$*"
  packed tumble bench "$@" --folder=. || fault "the measurement did not finish"
}

check() {
  packed tumble --version
  nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>/dev/null || echo "No NVIDIA driver"
  grep -m 1 'model name' /proc/cpuinfo || true

  printf '\n== Bits\n'
  for preset in drop track keyframe push fall; do
    compare $preset --preset=$preset "${compared[@]}" '--set=start.heading={uniform=[-180,180]}'
  done
  compare "every feature" --job=everything.toml "${compared[@]}"
  compare unassisted --preset=unassisted "${planned[@]}"

  for team in 8 1; do
    measure --device=cuda --team=$team --preset=drop,track "${stepping[@]}"
  done
  measure --device=cpu --preset=drop,track "${on_cpu[@]}"
  if ((${#planning[@]} > 0)); then
    for team in 8 1; do
      measure --device=cuda --team=$team --preset=unassisted "${planning[@]}"
    done
    measure --device=cpu --preset=unassisted "${planning[@]}"
  fi
  printf '\nFaults: %d, in %d s.\n' "$faults" "$SECONDS"
  ((faults == 0))
}

check 2>&1 | tee "$results"
