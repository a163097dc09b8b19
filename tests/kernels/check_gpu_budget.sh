#!/usr/bin/env bash
# check_gpu_budget.sh LOG...: prints what ptxas gave each of our kernels, and fails past the budget.
# A block is one warp, and a multiprocessor holds 65,536 registers: at 168 each it holds 12
# blocks, so that an H100 takes a whole batch at once; at the planner's 224 it holds 9.
set -euo pipefail

awk '
  /Compiling entry function/ { split($0, parts, "\x27"); name = parts[2]; target = parts[4] }
  /bytes stack frame/ { stack = $1; spills = $5 + $9 }
  /Used [0-9]+ registers/ && match(name, /RunFramesILNS[0-9A-Z_]*5DriveE[0-9]|SteppingStage|OtherStage/) {
    kernel = substr(name, RSTART, RLENGTH)
    sub(/IL.*DriveE/, " ", kernel)
    over = $5 > (kernel == "SteppingStage" ? 224 : 168) || stack > 256 || spills > 0
    printf "%-14s %-7s %3d registers, %3d bytes of stack, %d of spills%s\n", kernel, target, $5, stack, spills, over ? ": OVER BUDGET" : ""
    failed += over
    ++seen
  }
  END { exit failed > 0 || seen < 5 }
' "$@"
