# shellcheck shell=bash
# The steps of .ci/run and .ci/full. Source it from the repository's root.
source cmake/prepare.sh

check_packages=(git clang-format clang-tidy python3-venv libeigen3-dev libopencv-core-dev)

step() {
  local start=$SECONDS
  echo "== $1"
  "$@"
  echo "== $1 took $((SECONDS - start)) s"
}

check_format() {
  git ls-files -z '*.cpp' '*.hpp' '*.cl' '*.cu' | xargs -0 clang-format --dry-run --Werror
}

check_python() {
  python3 -m venv build/venv
  build/venv/bin/pip install --quiet ruff mypy
  build/venv/bin/ruff format --check .
  build/venv/bin/ruff check .
  build/venv/bin/mypy
}

# Nearly all of clang-tidy's time goes to Boost's headers, so it reads the sources in batches.
check_tidy() {
  cmake -S . -B build/tidy -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=64 \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
  run-clang-tidy -quiet -p build/tidy -j "$(nproc)"
}

# Builds the examples as a client would. The arguments go to its CMake.
check_client() {
  local directory=$1
  cmake -S examples -B "$directory" -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror" "${@:2}"
  cmake --build "$directory" --target first_steps --parallel "$(nproc)"
  "$directory/first_steps"
}

check_installed_client() {
  local prefix=$PWD/$1/installed
  cmake --install "$1" --prefix "$prefix" >/dev/null
  "$prefix/bin/quartet-bench" devices
  check_client "$1/client" -DCMAKE_PREFIX_PATH="$prefix"
  mkdir -p "$1/make"
  PKG_CONFIG_PATH=$(echo "$prefix"/lib*/pkgconfig) make -B -C "$1/make" -f "$PWD/examples/Makefile" VPATH="$PWD/examples"
  LD_LIBRARY_PATH=$prefix/lib "$1/make/first_steps"
}

# Runs the quick tests of each file in a process of its own. The arguments are a command to run them under.
run_quick_tests() {
  git grep -l '\[quick\]' 'test/*_test.cpp' | xargs -n 1 basename -s .cpp |
    QUARTET_CACHE_DIR='' xargs -P "$(nproc)" -I {} "$@" build/test/quartet-tests --filenames-as-tags '[#{}][quick]'
}

# Oclgrind exits with 0 after a race or a bad access, so its logs decide.
test_on_oclgrind() {
  rm -rf build/oclgrind && mkdir build/oclgrind
  QUARTET_DEVICE=oclgrind run_quick_tests oclgrind --data-races --log 'build/oclgrind/{}.log' "$@"
  ! grep -m 40 . build/oclgrind/*.log
}

test_on_rusticl() {
  RUSTICL_ENABLE=llvmpipe QUARTET_DEVICE=rusticl run_quick_tests env
}
