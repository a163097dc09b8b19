#!/usr/bin/env bash
# check [--quick] [RESULTS]: compares this machine's GPU with its CPU, and measures both, in under ten
# minutes. It uses compute-sanitizer and Nsight Compute where they are installed.
# What it prints is also written to RESULTS, by default gpu-results.txt. It fails if any bits
# differ. --quick takes tiny sizes, which suit an emulator. scripts/gpu-check packed this folder.
set -euo pipefail

compared=(--episodes=200 --duration=3)
carried=(--episodes=200 --duration=2 --job=strays.toml)
planned=(--episodes=2 --duration=0.5 --set=planner.feedback=false)
stumbling=(--episodes=8 --duration=2.5)
controlled=(--episodes=4096 --duration=1)
stepping=("--episodes=1024,16384,131072" --duration=5 --seconds=20)
searching=("--episodes=64,512" --duration=1 --seconds=30)
on_cpu=("--episodes=1024,16384" --duration=5)
inspects=true
if [[ ${1:-} == --quick ]]; then
  shift
  compared=(--episodes=3 --duration=0.1)
  carried=(--episodes=3 --duration=0.1 --set=planner.effort=0.1)
  planned=(--duration=0.04 --set=planner.effort=0.1 --set=start.phase=0.97)
  stumbling=("${planned[@]}")
  controlled=(--episodes=2 --duration=0.07)
  stepping=("--episodes=2,4" --duration=0.1 --seconds=1000)
  searching=()
  on_cpu=(--episodes=4 --duration=0.1)
  inspects=false
fi
results=$(realpath "${1:-gpu-results.txt}")
deadline=$((SECONDS + 570))

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xzf "$(dirname "$0")/programs.tar.gz" -C "$work"
cd "$work"

# Runs a command that starts a packed program, if there is time left.
in_time() {
  ((SECONDS < deadline)) &&
    timeout $((deadline - SECONDS)) env LD_LIBRARY_PATH="$work${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$@"
}
packed() { in_time "./$1" "${@:2}"; }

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

controlled_hash() {
  packed tumble bench --controlled "${controlled[@]}" "$@" --folder=. --json | grep state_hash
}

compare_controlled() {
  local expected team
  expected=$(controlled_hash --device=cpu) || fault "a controller on the CPU"
  for team in 1 8; do
    if [[ -n $expected && $(controlled_hash --device=cuda --team=$team) == "$expected" ]]; then
      echo "simulator and environment, team $team: the same as the CPU"
    else
      fault "simulator and environment, team $team"
    fi
  done
}

# Each of compute-sanitizer's tools on each kernel, all at once.
sanitize() {
  local tool team name
  local -A jobs=(
    [step]="run walk.bvh --job=everything.toml --episodes=5 --duration=0.2"
    [feedback]="run walk.bvh --episodes=600 --duration=0.07 --set=start.phase={uniform=[0,0.1]}"
    [search]="run walk.bvh --duration=0.04 --set=planner.effort=0.1 --set=start.phase=0.97"
    [control]="bench --controlled --episodes=5 --duration=0.07 --folder=."
  )
  for tool in memcheck racecheck initcheck synccheck; do
    for team in 1 8; do
      for name in "${!jobs[@]}"; do
        read -ra words <<<"${jobs[$name]}"
        [[ ${words[0]} != run ]] || words+=(-q -o "$tool-$name-$team.h5")
        in_time compute-sanitizer --tool "$tool" --error-exitcode 1 --print-limit 3 ./tumble \
          "${words[@]}" --device=cuda --team=$team >"$tool-$name-$team.log" 2>&1 &&
          touch "$tool-$name-$team.clean" &
      done
    done
    wait
    for name in "$tool"-*.log; do
      [[ -f ${name%.log}.clean ]] || fault "${name%.log}: $(head -c 1500 "$name")"
    done
    echo "$tool: $(find . -name "$tool-*.clean" | wc -l) of $((2 * ${#jobs[@]})) runs are clean"
  done
}

# One launch of the step, well into a batch that fills the card.
profile() {
  local team
  for team in 1 8; do
    printf '\n== Nsight Compute: true episodes, team %d\n' $team
    in_time ncu --clock-control none --kernel-name-base demangled -k regex:RunFrames -s 1 -c 1 \
      --section SpeedOfLight --section Occupancy --section WarpStateStats --print-details all \
      --kill yes ./tumble bench --preset=unassisted --episodes=32768 --duration=1.2 --folder=. \
      --device=cuda --team=$team 2>&1 | tr -s ' ' |
      grep -E '^ (Duration|(Compute \(SM\)|DRAM) Throughput|Achieved Active Warps|Warp Cycles Per Issued|Stall (Long|Short|No In|Wait|Barrier))' ||
      echo "It could not read the card's counters."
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
  compare "true episodes" "${carried[@]}"
  compare "the planner" "${planned[@]}"
  compare stumble --preset=stumble "${stumbling[@]}"
  compare_controlled

  for team in 8 1; do
    measure --device=cuda --team=$team --preset=unassisted,drop,track "${stepping[@]}"
  done
  measure --device=cpu --preset=unassisted,drop,track "${on_cpu[@]}"
  if $inspects; then
    for device in cuda cpu; do
      measure --device=$device --controlled --episodes=1024,16384 --duration=1
      measure --device=$device --preset=stumble --no-file "${searching[@]}"
    done
    printf '\n== compute-sanitizer\n'
    if command -v compute-sanitizer >/dev/null; then sanitize; else echo "It is not installed."; fi
    if command -v ncu >/dev/null; then profile; else echo "Nsight Compute is not installed."; fi
  fi
  printf '\nFaults: %d, in %d s.\n' "$faults" "$SECONDS"
  ((faults == 0))
}

check 2>&1 | tee "$results"
