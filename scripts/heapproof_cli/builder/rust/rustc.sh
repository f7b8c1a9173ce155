#!/bin/sh
# rustc.sh RUSTC ARGUMENT...
# What cargo runs in place of rustc. Code for the target machine gets $HEAPPROOF_FLAGS after the
# user's own flags, and becomes a library, even if it is a program.
case " $* " in
*" --crate-name ___ "*) exec "$@" ;; # cargo asks what rustc can do
*" --target "*) ;;
*) exec "$@" ;; # a build script, or a macro
esac
previous=
for word; do
    shift
    case $previous:$word in
    --crate-type:*) word=rlib ;;
    *:-*) ;;
    *.rs) word=$(realpath -- "$word") ;; # findings then name the user's file, and not our link to it
    esac
    set -- "$@" "$word"
    previous=$word
done
# shellcheck disable=SC2086 # several flags
exec "$@" $HEAPPROOF_FLAGS
