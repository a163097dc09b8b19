#!/usr/bin/env bash
# Fails if an object file that was compiled for one instruction set has a function that the linker
# could also choose for another's callers: a weak one whose name does not include the set's.
set -euo pipefail
symbols=$(nm --demangle --defined-only "$1")
grep -q 'cpu::kernels_' <<<"$symbols"
if grep -E ' [Ww] ' <<<"$symbols" | grep -vE '::N_(AVX2|AVX3|NEON)'; then
  exit 1
fi
