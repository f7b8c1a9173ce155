#!/bin/bash -eu
# Runs at the top of the repository, and leaves one fuzzer in $OUT for each target.

# ClusterFuzzLite clones without submodules.
[ ! -e .gitmodules ] || git submodule update --init

# The image's Python 3.11 is first on PATH, but is not /usr/bin/python3.
build() {
    HEAPPROOF_CACHE=$WORK/heapproof python3 -B scripts/heapproof build "$@"
}

# In a copy: correct the path above, and name your own target, as in `build src/heap.c --prefix my_`.
for target in ${TARGETS:-reference arena buddy aligned dropin}; do
    build "$target"
done
