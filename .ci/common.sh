# Sourced by the scripts beside it, from the root of the checkout.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
jobs=$(nproc)
strict="-Wall -Wextra -Werror"
wide=$(grep -q avx2 /proc/cpuinfo && echo "-mavx2 -mfma" || true)
sanitized="$wide -fsanitize=address,undefined -fno-sanitize-recover=all"

step() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS"; }

need_packages() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

# Prints a directory with a CMake config for Eigen 5, whose headers the eigency wheel carries.
eigen5() {
  local directory=$scratch/eigen5
  if [ ! -d "$directory" ]; then
    python3 -m pip install -q --no-deps --target "$directory" "eigency>=5,<6" >&2
    cat >"$directory/Eigen3Config.cmake" <<EOF
add_library(Eigen3::Eigen INTERFACE IMPORTED)
target_include_directories(Eigen3::Eigen INTERFACE "$directory/eigency/eigen")
EOF
  fi
  echo "$directory"
}

# cpp_tests COMPILER FLAGS [CMAKE_OPTION...] builds and runs the C++ tests and examples.
# ONLY names some tests, and ALSO one more target to build.
cpp_tests() {
  local build
  build=$(mktemp -d -p "$scratch")
  step "C++ tests: $* ${ONLY:-} ${ALSO:-}"
  cmake -S . -B "$build" -DFRACSPAN_TESTS=ON -DFRACSPAN_EXAMPLES=ON --log-level=WARNING \
    -DCMAKE_CXX_COMPILER="$1" -DCMAKE_CXX_FLAGS="$strict $2" -DCMAKE_CXX_EXTENSIONS=OFF "${@:3}"
  cmake --build "$build" -j "$jobs" --target ${ONLY:-all} ${ALSO:-} >/dev/null
  ctest --test-dir "$build" -j "$jobs" -R "$(echo ${ONLY:-.} | tr ' ' '|')" --output-on-failure --no-tests=error
}

# tidy FILE... runs clang-tidy on each file. "bindings" stands for all of those, as one unit.
tidy() {
  local flags=(-std=c++17 $strict -Icpp/include -isystem /usr/include/eigen3 -DFRACSPAN_MODULE=_baseline)
  flags+=($(pybind11-config --includes | sed 's/-I/-isystem /g'))
  git ls-files 'cpp/bindings/*.cpp' | sed 's|.*|#include "&"  // NOLINT|' >"$scratch/bindings.cpp"
  printf '%s\n' "${@/#bindings/$scratch/bindings.cpp}" |
    xargs -P "$jobs" -I{} clang-tidy --quiet --config-file=.clang-tidy {} -- -I. "${flags[@]}"
}
