# shellcheck shell=bash
# What the other scripts share: installing what is missing, and building. Source it from the project's root.

build_dir=${FLOPSTAT_BUILD:-build}
tools_dir=$PWD/.tools

say() { printf '%s\n' "$@" >&2; }

die() {
  say "$@"
  exit 1
}

# install_packages DEBIAN_PACKAGE...
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian or Ubuntu. If the build fails, install your system's versions of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "Run this as root first: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# The toolkits that Debian and Ubuntu package are too old: CUPTI's range profiler came with 12.6.
is_recent_nvcc() {
  [[ $("$1" --version 2>/dev/null) =~ release\ ([0-9]+)\.([0-9]+) ]] &&
    ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 1206))
}

toolkit_of() { echo "$(dirname "$(realpath "$(command -v "$1")")")/.."; }

is_usable_toolkit() {
  is_recent_nvcc "$1" || return
  local root header
  root=$(toolkit_of "$1")
  compgen -G "$root/include/nvtx3" >/dev/null || compgen -G "$root/targets/*/include/nvtx3" >/dev/null || return
  for header in "$root"/{,extras/CUPTI/,targets/*/}include/cupti_range_profiler.h; do
    [[ -f $header ]] && return
  done
  return 1
}

# CUPTI 12 counts nothing with the driver of CUDA 13.
toolkit_version() {
  if [[ $(nvidia-smi 2>/dev/null) =~ CUDA\ Version:\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 13)); then
    echo 13.1
  else
    echo 12.9
  fi
}

find_conda() { command -v micromamba mamba conda | head -n 1 || true; }

# fetch_from_conda FOLDER ARGUMENT...
fetch_from_conda() {
  local conda folder=$1
  shift
  conda=$(find_conda)
  [[ -n $conda ]] || die "Put micromamba, mamba or conda on the PATH, to fetch from conda-forge: $*"
  say "Fetching from conda-forge into $folder: $*"
  "$conda" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
}

# fetch_toolkit VERSION FOLDER
fetch_toolkit() {
  local version=$1 folder=$2
  local packages=("cuda-version=$version" cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev cuda-cupti-dev)
  packages+=(cuda-nvtx-dev cuda-nvml-dev)
  [[ -n $(find_conda) ]] || die \
    "flopstat needs the CUDA toolkit and its CUPTI, 12.6 Update 2 or later. Do one of these, then run this again:" \
    "  - Add NVIDIA's package repository (https://developer.nvidia.com/cuda-downloads), then:" \
    "      sudo apt-get install cuda-nvcc-${version/./-} cuda-cudart-dev-${version/./-} cuda-cupti-dev-${version/./-}" \
    "      sudo apt-get install cuda-nvtx-${version/./-} cuda-nvml-dev-${version/./-}" \
    "  - Put micromamba, mamba or conda on the PATH; the toolkit then comes from conda-forge." \
    "  - Set CUDACXX to the nvcc of a toolkit that you have."
  fetch_from_conda "$folder" "${packages[@]}"
  rm -f "$build_dir/CMakeCache.txt" # it may name a toolkit that would not do
}

# Sets CUDACXX, where CMake looks for the compiler.
find_toolkit() {
  if [[ -n ${CUDACXX:-} ]]; then
    is_recent_nvcc "$CUDACXX" || die "CUDACXX is $CUDACXX, which is not the nvcc of CUDA 12.6 or later."
    return
  fi
  local fetched=$tools_dir/cuda/bin/nvcc
  for CUDACXX in nvcc /usr/local/cuda/bin/nvcc "$fetched"; do
    is_usable_toolkit "$CUDACXX" && break
  done
  is_usable_toolkit "$CUDACXX" || fetch_toolkit "$(toolkit_version)" "$tools_dir/cuda"
  CUDACXX=$(command -v "$CUDACXX")
  export CUDACXX
}

# A toolkit may lack NVML's header, and that of any release will do. With no conda, CMake says what to install.
find_nvml() {
  local header
  for header in {"$(toolkit_of "$CUDACXX")","$tools_dir/nvml",/usr}/{,targets/*/}include/nvml.h; do
    [[ -f $header ]] && return
  done
  [[ -z $(find_conda) ]] || fetch_from_conda "$tools_dir/nvml" --no-deps cuda-nvml-dev=12.9
}

# The tests of `flopstat inspect` need these two, which a toolkit that is made for compiling leaves out.
find_cuobjdump() {
  local folder=$tools_dir/cuobjdump
  PATH=$PATH:$(dirname "$CUDACXX"):$folder/bin
  command -v cuobjdump >/dev/null && command -v nvdisasm >/dev/null && return
  if [[ -z $(find_conda) ]]; then
    say "Some tests of flopstat inspect need the packages cuda-cuobjdump and cuda-nvdisasm."
    return
  fi
  fetch_from_conda "$folder" cuda-cuobjdump cuda-nvdisasm
}

prepare_to_build() {
  install_packages cmake g++ ninja-build libboost-program-options-dev libfmt-dev rapidjson-dev
  install_packages libxxhash-dev
  install_packages prometheus-cpp-dev || say "This system has no prometheus-cpp, so flopstat export is left out."
  find_toolkit
  find_nvml
}

# configure CMAKE_OPTION...
configure() {
  prepare_to_build
  [[ $* != *FLOPSTAT_TESTS=ON* ]] || find_cuobjdump
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B "$build_dir" --log-level=WARNING "$@" >&2
}

# build TARGET...
build() { cmake --build "$build_dir" --parallel "$(nproc)" --target "$@" >&2; }
