#!/usr/bin/env bash
# check_gpu_budget.sh LOG...: prints what ptxas gave each of our kernels, and fails past the budget.
# A stepping kernel's 240 registers let a multiprocessor hold 8 warps, so an
# H100 takes the largest batch at once, with a thread for each character. Teams run out of shared
# memory first. The budget is for sm_90, and a build without that is skipped with status 77.
set -euo pipefail

awk '
  /Compiling entry function/ { split($0, parts, "\x27"); name = parts[2]; target = parts[4]; built[target]; ++targets }
  /bytes stack frame/ { stack = $1; spills = $5 + $9 }
  /Used [0-9]+ registers/ && target == "sm_90" && match(name, /RunFrames|SteppingStage|OtherStage|ImitationStage/) {
    kernel = substr(name, RSTART, RLENGTH)
    mapping = name ~ /each_team/ ? "team" : "thread"
    over = $5 > (kernel ~ /OtherStage|ImitationStage/ ? 168 : 240) || stack > 0 || spills > 0
    printf "%-14s %-6s %-7s %3d registers, %3d bytes of stack, %d of spills%s\n", kernel, mapping, target, $5, stack, spills, over ? ": OVER BUDGET" : ""
    failed += over
    ++seen
  }
  END { exit targets && !("sm_90" in built) ? 77 : failed > 0 || seen < 11 }
' "$@"
