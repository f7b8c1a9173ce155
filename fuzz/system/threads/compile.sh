#!/bin/sh
# compile.sh LANGUAGE SOURCE OBJECT CLANG FLAG...
# Compiles a source for threads. ThreadSanitizer passes over inline assembly and some atomic
# operations, such as a maximum, so each of those gets a call of __tsan_unseen_access before it.
set -eu
language=$1 source=$2 object=$3
shift 3

"$@" -x "$language" -S -emit-llvm "$source" -o "${object%.o}.ll"
awk -F'"' '
    function announce(may_order) { print "  call void @__tsan_unseen_access(i1 zeroext " may_order ")" }
    # It uses memory if it has an address in its text or a pointer among its operands.
    /^  .*call(br)? / && $1 ~ / asm [a-z ]*$/ && $2 != "" && $2 !~ /%[fg]s:|tpidr|prefetch|prfm/ &&
        ($2 ~ /[([]/ || $5 ~ /[(, ]ptr |\* /) { announce("true") }
    /^  [^ ]+ = (atomicrmw|cmpxchg) / { announce(/ monotonic, align/ ? "false" : "true") }
    { print }
    END { print "declare void @__tsan_unseen_access(i1 zeroext)" }' "${object%.o}.ll" |
    "$@" -Qunused-arguments -Xclang -disable-llvm-passes -x ir -c - -o "$object"
rm "${object%.o}.ll"
