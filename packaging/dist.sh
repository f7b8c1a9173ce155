#!/bin/sh
# dist.sh NAME   Writes build/NAME.tar.gz, which unpacks into NAME/. It needs no git.
set -eu
name=$1
set --
for entry in .ci .clang-format .clang-tidy .clusterfuzzlite .github .gitignore CHANGELOG.md \
    CMakeLists.txt CONTRIBUTING.md LICENSE Makefile README.md allocator corpus docs examples fuzz \
    packaging ports proofs scripts setup.cfg tests; do
    [ ! -e "$entry" ] || set -- "$@" "$entry"
done
mkdir -p build
tar --create --gzip --file "build/$name.tar.gz" --transform "s,^,$name/,S" \
    --exclude __pycache__ --exclude heapproof-out --exclude '.*_cache' --exclude '*~' \
    --sort name --owner 0 --group 0 --numeric-owner --mode u+w,go+rX,go-w "$@"
echo "wrote build/$name.tar.gz"
