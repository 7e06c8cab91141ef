# shellcheck shell=bash disable=SC2034  # The scripts that source this use its variables.
# What the scripts share. Each need_* function installs only what is missing, and says so first.
# Everything that does not come from apt goes into the checkout's .cache/.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache=$root/.cache

# Lets checkouts in different folders share one ccache.
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root}

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

cores() { echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"; }

has() { command -v "$1" >/dev/null; }

# A bundle has no sources: there is nothing to install or build there.
in_checkout() { [[ -f $root/CMakeLists.txt ]]; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    fail "there is no sudo; as root, run: $*"
  fi
}

installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

refresh_apt() {
  [[ -z ${apt_refreshed:-} ]] || return 0
  # One broken source need not stop us; if it matters, the installation fails and says why.
  as_root apt-get update -qq || say "apt-get update failed; going on with the lists that it has"
  apt_refreshed=1
}

# need_packages PACKAGE...: none of ours brings a service, as long as recommendations stay out.
need_packages() {
  if ! has apt-get; then
    say "this is not Debian or Ubuntu; taking it that their equivalents are installed: $*"
    return
  fi
  local package missing=()
  for package; do
    installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing with apt: ${missing[*]}"
  refresh_apt
  as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
    apt-get install -y -qq -o DPkg::Lock::Timeout=300 --no-install-recommends "${missing[@]}" \
    >/dev/null
}

# What shaders need as they run: Vulkan's loader, lavapipe and the validation layer.
need_vulkan() { need_packages libvulkan1 mesa-vulkan-drivers vulkan-validationlayers; }

# For the tests' private Slurm. The packages start no daemon of Slurm's where none is configured. A
# machine that has a Slurm of its own is left alone.
need_slurm() { has sbatch || need_packages munge slurm-client slurmctld slurmd; }

# download_package PACKAGE FOLDER: needs no root.
download_package() { (cd "$2" && apt-get download -qq "$1"); }

# need_wheels NAME: makes .cache/NAME a virtual environment with scripts/requirements/NAME.txt.
need_wheels() {
  local folder=$cache/$1 list=$root/scripts/requirements/$1.txt
  # The copy of the list comes last, so a broken installation is done again.
  cmp -s "$list" "$folder/installed.txt" && return
  need_packages python3-venv ca-certificates
  say "installing from PyPI into .cache/$1: $(grep -v '^#' "$list" | xargs)"
  /usr/bin/python3 -m venv --clear "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: -r "$list"
  cp "$list" "$folder/installed.txt"
}

# Makes .cache/python, and generates the Python client's stubs in client/python/gpujob/v1.
need_python_client() {
  need_wheels python
  "$cache/python/bin/python" "$root/client/python/stubs.py"
}

# Unpacks prometheus and promtool into .cache/prometheus, unless they are on the PATH. Installing
# the package would start a service. In Debian 12 one package has both; later, each has its own.
need_prometheus() {
  local program folder=$cache/prometheus work
  for program in prometheus promtool; do
    if has "$program" || [[ -x $folder/$program ]]; then continue; fi
    if ! has apt-get; then
      say "this is not Debian or Ubuntu; the tests that need $program will be skipped"
      continue
    fi
    say "unpacking apt's $program into .cache/prometheus"
    work=$(mktemp -d)
    # Without lists, or with old ones, apt cannot fetch it.
    download_package "$program" "$work" 2>/dev/null ||
      { refresh_apt && download_package "$program" "$work"; }
    dpkg-deb --extract "$work"/*.deb "$work/tree"
    mkdir -p "$folder"
    mv "$work"/tree/usr/bin/prom* "$folder/"
    rm -r "$work"
  done
}

# Prints the machine's CUDA toolkit, if it has one of release 12 or later with NVRTC.
installed_toolkit() {
  local nvcc toolkit
  for nvcc in "${CUDA_HOME:-}/bin/nvcc" "${CUDA_PATH:-}/bin/nvcc" "$(command -v nvcc)" \
    /usr/local/cuda/bin/nvcc; do
    [[ -x $nvcc && $("$nvcc" --version) =~ release\ ([0-9]+) ]] || continue
    toolkit=$(dirname "$(dirname "$(realpath "$nvcc")")")
    ((BASH_REMATCH[1] >= 12)) && [[ -f $toolkit/include/nvrtc.h ]] && echo "$toolkit" && return
  done
  return 1
}

# Sets $CUDA_HOME to the machine's toolkit, or else to the one in NVIDIA's wheels.
need_cuda() {
  if ! CUDA_HOME=$(installed_toolkit); then
    need_wheels cuda
    CUDA_HOME=$(echo "$cache"/cuda/lib/python3*/site-packages/nvidia/cu13)
    # nvcc looks for its libraries in lib64, which the wheels call lib.
    ln -sfn lib "$CUDA_HOME/lib64"
    # The linker looks for names without a version, which the wheels lack.
    local library
    for library in "$CUDA_HOME"/lib/lib{cudart,curand}.so.*; do
      ln -sfn "${library##*/}" "${library%.so.*}.so"
    done
  fi
  export CUDA_HOME
}

# python_with MODULE,...: prints the first interpreter that can import them all.
python_with() {
  local python
  for python in python3 /usr/bin/python3; do
    "$python" -c "import $1" 2>/dev/null && command -v "$python" && return
  done
  return 1
}

# configure PRESET: after installing all that a build needs.
configure() {
  local packages log
  mapfile -t packages < <(grep -v '^#' "$root/scripts/requirements/apt.txt")
  need_packages "${packages[@]}"
  need_cuda
  log=$(cmake -S "$root" --preset "$1" -DGPUJOB_NVCC="$CUDA_HOME/bin/nvcc" 2>&1) ||
    fail "CMake could not configure the build:"$'\n'"$log"
}

# build TARGET...: in $build_folder.
build() {
  configure "$preset"
  say "building $*"
  cmake --build "$build_folder" --parallel "$(cores)" --target "$@" >&2
}

programs=(gpujob gpujobd gpujob-worker)
preset=${GPUJOB_PRESET:-default}
case $preset in
  default | ci) build_folder=$root/build ;;
  *) build_folder=$root/build-$preset ;;
esac
if in_checkout; then bin=$build_folder/bin; else bin=$root/bin; fi
