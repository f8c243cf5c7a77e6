#!/usr/bin/env bash
# Checks the tree at $1: includes point one way, and CUDA's headers stay in the directories that
# talk to CUDA.
set -euo pipefail
cd "$1"

# What each directory may include, besides itself and base.
declare -A allowed=(
    [base]=""
    [search]=""
    [metrics]=""
    [tuner/spec]="search metrics"
    [tuner/compile]="search metrics tuner/spec"
    [tuner/results]="search metrics tuner/spec"
    [tuner/report]="search metrics tuner/spec tuner/results"
    [tuner/backend]="search metrics tuner/spec tuner/compile tuner/results"
    [tuner/worker]="search metrics tuner/spec tuner/compile tuner/results tuner/backend"
    [tuner/engine]="search metrics tuner/spec tuner/compile tuner/results tuner/backend tuner/worker"
    [tuner/cli]="search metrics tuner/spec tuner/compile tuner/results tuner/backend tuner/worker
                 tuner/engine tuner/report"
)
with_cuda="metrics tuner/worker tuner/compile"
cuda_header='^(cuda|cupti|nvrtc|nvml|nvperf|nvJitLink|driver_types|vector_types)'

# Is $1 one of the words in $2?
among() {
    [[ " $2 " =~ [[:space:]]$1[[:space:]] ]]
}

failures=0
complain() {
    printf '%s:%s: error: %s\n' "$file" "$line" "$1" >&2
    failures=$((failures + 1))
}

while IFS=: read -r file line directive; do
    [[ $file =~ ^(tuner/)?[^/]+ ]] && module=${BASH_REMATCH[0]}
    [[ $directive =~ [\"\<]([^\"\>]*) ]] && header=${BASH_REMATCH[1]}
    if [[ ! -v allowed[$module] ]]; then
        complain "$module has no place in the order of includes; add it to ${0##*/}"
    elif [[ $header =~ $cuda_header ]]; then
        among "$module" "$with_cuda" || complain "<$header> is for these only: $with_cuda"
    elif [[ $header == *../* ]]; then
        complain "write \"$header\" from the project's root"
    elif [[ $header =~ ^(base|search|metrics|tests|tuner/[^/]+)/ ]]; then
        among "${BASH_REMATCH[1]}" "$module base ${allowed[$module]}" ||
            complain "$module must not depend on $header"
    fi
done < <(grep -rnE --include='*.[ch]' '^\s*#\s*include\s*["<]' base search metrics tuner)
((failures == 0))
