#!/usr/bin/env bash
# Checks that two common mistakes each get one message that says what to write. The arguments are a compiler's command.
set -euo pipefail
compiler=("$@")

expect_one_message() {
  local errors
  errors=$("${compiler[@]}" "-std=$1" -fsyntax-only -x c++ - 2>&1 | grep 'error:' || true)
  [[ -n $errors && $(grep -cv "$2" <<<"$errors") == 0 && $(wc -l <<<"$errors") -le $3 ]] || { echo "$errors"; exit 1; }
}

# The second line is the missing file that ends the compilation.
expect_one_message c++17 'quartet needs C++20' 2 <<<'#include <quartet/quartet.hpp>'
expect_one_message c++20 'a C++ lambda or function cannot run' 1 <<'CODE'
#include <quartet/map.hpp>
auto twice(const quartet::array<float>& x) { return quartet::map([](auto v) { return v * 2; }, x); }
CODE
