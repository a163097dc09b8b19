#!/usr/bin/env bash
# gpu-bundle-pack.sh TUMBLE FOLDER: packs the program, HDF5's tools and their libraries, for a machine
# that has none of them. glibc is left out, since the GPU's driver needs that machine's own.
set -euo pipefail
root=$(dirname "$0")/..
bundle=$2
max_megabytes=40

contents=$(mktemp -d)
trap 'rm -rf "$contents"' EXIT
cp "$1" "$(command -v h5diff)" "$(command -v h5ls)" "$contents"
ldd "$contents"/* | awk '$2 == "=>" { print $3 }' | sort -u |
  grep -vE '/lib(c|m|dl|rt|pthread|resolv)\.so' | xargs cp -t "$contents"
strip "$contents/tumble"
cp "$root/datasets/walk.bvh" "$root/tests/kernels/everything.toml" "$root/tests/kernels/strays.toml" \
  "$contents"

mkdir -p "$bundle"
tar -czf "$bundle/programs.tar.gz" -C "$contents" .
cp "$root/scripts/gpu-bundle-check.sh" "$bundle/check"
megabytes=$(du -s --block-size=MB "$bundle" | cut -dM -f1)
if ((megabytes >= max_megabytes)); then
  echo "$bundle has $megabytes MB, and must have under $max_megabytes. Name fewer cards in CUDAARCHS." >&2
  exit 1
fi
echo "Packed $bundle ($megabytes MB)."
