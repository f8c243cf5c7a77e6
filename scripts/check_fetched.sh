#!/usr/bin/env bash
# Builds the committed project with CUDA 12.6, the oldest toolkit that it supports, as a dependency
# that another project fetches from a git URL. That project then runs the main job by replay.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
find_toolkit

toolkit=$build_directory/cuda-12.6
if [[ ! -x $toolkit/bin/nvcc ]] && command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$toolkit" --override-channels --channel conda-forge \
        cuda-version=12.6 cuda-{nvcc-impl,cudart-dev,driver-dev,nvrtc-dev,cupti-dev,nvml-dev}
fi
if [[ -x $toolkit/bin/nvcc ]]; then
    export CUDAToolkit_ROOT=$toolkit CUDA_HOME=$toolkit
elif [[ ${CI:-} == true ]]; then
    fail "CUDA 12.6 comes from conda-forge, and micromamba is not on PATH; install it"
else
    say "!!!!!!!! SKIPPED: CUDA 12.6 is NOT checked, since micromamba is not on PATH."
    say "!!!!!!!! Going on with this machine's toolkit."
fi

cmake -G Ninja -S "$root/tests/fetched" -B "$work" --log-level=WARNING -DAUTOTUNE_WERROR=ON \
    -DREPOSITORY="file://$root" -DCOMMIT="$(git -C "$root" rev-parse HEAD)"
cmake --build "$work"
"$work/app"
[[ $(cmake --build "$work") == *"no work to do"* ]] || fail "a second build was not idle"

program=$work/_deps/autotune-build/autotune
for compiler in nvrtc nvcc; do
    report=$(AUTOTUNE_CACHE_DIR=$work/cache "$program" check sumMatrix --compiler $compiler)
    say "$report"
    [[ ! -x $toolkit/bin/nvcc || $report == *" 12.6"* ]] || fail "$compiler 12.6 was not used"
done
if [[ -x $toolkit/bin/nvcc ]]; then
    grep -q "^CUDAToolkit_BIN_DIR:PATH=$toolkit" "$work/CMakeCache.txt" ||
        fail "the build did not use CUDA 12.6"
fi

mkdir "$work/prefix"
cmake --install "$work" --prefix "$work/prefix"
rmdir "$work/prefix" || fail "autotune added install rules to the project that fetched it"
[[ ! -e $work/compile_commands.json && ! -e $work/CPackConfig.cmake ]] ||
    fail "autotune's own settings reached the project that fetched it"
