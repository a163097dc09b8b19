#!/usr/bin/env bash
# Checks this machine's GPU against its CPU, and measures both. scripts/gpu-check packed this folder.
set -euo pipefail
cd "$(dirname "$0")"
nvidia-smi --query-gpu=name,driver_version --format=csv,noheader || true
grep -m 1 'model name' /proc/cpuinfo || true
exec ./kernel_check --gpu ./*.scene
