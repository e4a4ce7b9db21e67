# shellcheck shell=bash
# What bench/run, test/run and CI share. Source it from the repository's root.

library_packages=(g++ cmake make libboost-dev libboost-filesystem-dev libclfft-dev libvkfft-dev ocl-icd-opencl-dev
                  pocl-opencl-icd libfmt-dev nlohmann-json3-dev)
bench_packages=(libcli11-dev)
test_packages=(catch2 libfftw3-dev pkg-config libopenmpi-dev openmpi-bin)

# Installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Builds a target in the directory build. Further arguments go to CMake. Batches of sources share their templates'
# instantiations, which are most of a first build.
build_target() {
  cmake -S . -B build -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16 "${@:2}"
  cmake --build build --target "$1" --parallel "$(nproc)"
}
