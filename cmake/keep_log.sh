#!/usr/bin/env bash
# keep_log.sh COMPILER ARGUMENT...: runs it, and puts what ptxas reports in OBJECT.ptxas.
set -uo pipefail
for argument in "$@"; do
  [[ ${last:-} == -o ]] && object=$argument
  last=$argument
done
"$@" 2>"$object.ptxas"
status=$?
grep -v '^ptxas info\|bytes stack frame' "$object.ptxas" >&2
exit $status
