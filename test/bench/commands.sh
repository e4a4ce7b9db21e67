#!/usr/bin/env bash
# Runs each command of the quartet-bench that it is given, as a user would.
set -euo pipefail
bench=$1
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export QUARTET_CACHE_DIR='' QUARTET_TUNING_DIR=$scratch/tuning QUARTET_DEVICE=${QUARTET_DEVICE-}

# prints STATUS PATTERN ARGUMENTS…
prints() {
  local status=0
  "$bench" "${@:3}" >out 2>errors || status=$?
  if ((status != $1)) || ! grep -Eq "$2" out errors || { ((status == 2)) && (($(wc -l <errors) != 1)); }; then
    echo "quartet-bench ${*:3} exited with $status, and printed:" && cat out errors && exit 1
  fi
}

prints 0 'compute units' devices
prints 0 'stencil/median-3' list
prints 0 'first call .* from the cache' --filter sqrt-16k --json a.json --plot a.svg --trace a.trace
grep -q 'reduce/sqrt-16k' a.svg
grep -q 'reduce_rows' a.trace
sed 's/"device_us": 15.0/"device_us": 30.0/' "$here/format-1.json" >slower.json
prints 0 '0.50x +SLOWER' compare "$here/format-1.json" slower.json
prints 0 '2.00x +faster' compare slower.json "$here/format-1.json"
prints 0 'reduce/sqrt-16k' show a.json
prints 0 'argmin/columns-2000 .* 15.0 ' show "$here/format-1.json"
sed 's/"device_us": 15.0/"device_us": 0/' "$here/format-1.json" >zero.json
prints 0 'argmin/columns-2000' show zero.json --plot zero.svg
grep -q 'no ratio to plain loop' zero.svg
prints 0 'However small' sweep argmin --shape 30x50 --type int16 --plot b.svg
grep -q 'with transfer' b.svg
prints 0 'skipped: .*largest buffer' sweep --shape 1000000x1000000
prints 0 'of limit' corners --count 3 --elements 2000
prints 0 'min int16 30x5.T\+1, axis 1 .*x' corners --call 'min int16 30x5.T+1, axis 1'
prints 0 'No wrong answers' check
prints 0 'The tuning is in' tune --seconds 0

prints 2 'matches no workload' --filter nothing
prints 2 'not a regular expression' --filter '('
prints 2 'not expected' --colour
prints 2 'cannot write' --json missing/a.json
prints 2 'not like 500x500' sweep --shape 5,5
prints 2 'is not like "sum' corners --call 'sum float 5x5, axis 2'
prints 2 'is not float' sweep --type half
prints 2 'a.svg does not hold bench results' compare a.json a.svg
prints 2 'would overwrite a.json' show a.json --plot ./a.json
prints 2 'would overwrite c' --json c --plot c
prints 2 'check excludes --json' check --json c.json
prints 2 'compare excludes --json' compare a.json a.json --json c.json
for file in tuning/*; do echo damaged >"$file"; done
prints 2 "the tuning file $scratch/tuning/" check
