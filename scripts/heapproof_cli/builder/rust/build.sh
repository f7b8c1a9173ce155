#!/bin/sh
# build.sh OBJECT MACHINE EMULATION FLAGS [cargo FOLDER WORKSPACE WHAT | rustc CRATE EDITION FILE]...
# Makes a target's Rust into one object that attach.sh can take, in the current folder.
#  - cargo builds WHAT, such as --lib, of the package in FOLDER as it would for the user.
#  - rustc compiles each FILE, which may use those and the files before it.
# The standard library stays outside the object, in libheapproof_std.a, and so does support.o.
set -eu
here=$(dirname "$0")
object=$1 machine=$2 emulation=$3 flags=$4
shift 4
# Stable rustc has the sanitizers, but offers them only with this.
export RUSTC_BOOTSTRAP=1 RUSTC="${RUSTC:-rustc}"
# A crate's rust-toolchain file would give cargo another compiler than the rest is built with.
sysroot=$("$RUSTC" --print sysroot)
case $sysroot in */toolchains/*) export RUSTUP_TOOLCHAIN="$sysroot" ;; esac
common="-Cpanic=abort -Crelocation-model=static -Cembed-bitcode=no -Ccodegen-units=1
    -Cforce-frame-pointers=yes -Cforce-unwind-tables=yes --cap-lints=allow"
# The standard library is prebuilt, and so has no sanitizer. Newer rustc wants that acknowledged.
if "$RUSTC" -C help | grep -q unsafe-allow-abi-mismatch; then
    common="$common -Cunsafe-allow-abi-mismatch=sanitizer"
fi
mkdir -p crates

plain() {
    # shellcheck disable=SC2086 # several flags
    "$RUSTC" --target "$machine" $common "$@"
}

compile() {
    name=$1 edition=$2 file=$3
    set --
    for library in crates/*.rlib; do
        crate=${library#crates/lib} crate=${crate%%[-.]*}
        [ ! -e "$library" ] || set -- "$@" --extern "$crate=$library"
    done
    # shellcheck disable=SC2086 # several flags
    plain $flags --crate-type rlib --crate-name "$name" --edition "$edition" --out-dir crates \
        -L crates -L dependency=cargo/target/debug/deps "$@" "$file"
}

join() {
    ld -r -z noexecstack -m "$emulation" --whole-archive crates/*.rlib -o "$object"
    # Older rustc leaves these names to the crate that it links last.
    "${OBJCOPY:-objcopy}" --redefine-sym __rg_alloc=__rust_alloc --redefine-sym __rg_dealloc=__rust_dealloc \
        --redefine-sym __rg_realloc=__rust_realloc --redefine-sym __rg_alloc_zeroed=__rust_alloc_zeroed \
        --remove-section .rmeta "$object"
}

symbols() {
    "${NM:-nm}" --format=posix "$1" "$object" | cut -d' ' -f1
}

# cargo writes Cargo.lock beside the manifest, so it gets a tree of links to the workspace and to all
# that lies around it. It runs in the user's folder, where it looks for its settings.
package() {
    top=$PWD/cargo level=$2
    mkdir -p "$top/links$level"
    [ ! -e "$level/Cargo.lock" ] || cat "$level/Cargo.lock" >"$top/links$level/Cargo.lock"
    while :; do
        # Those that are there already, which lead to the workspace, make ln fail.
        ln -s -t "$top/links$level" -- "$level"/* "$level"/.[!.]* 2>/dev/null || :
        [ -n "$level" ] || break
        level=${level%/*}
    done
    install "$here/rustc.sh" "$top/rustc"
    status=0
    (cd "$1" && HEAPPROOF_FLAGS="$common $flags" RUSTC_WRAPPER="$top/rustc" CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_LTO=false \
        "${CARGO:-cargo}" build --quiet "$3" --manifest-path "$top/links$1/Cargo.toml" --target-dir "$top/target" --target "$machine") || status=$?
    rm -r "$top/links"
    [ $status = 0 ] && cp "$top/target/$machine"/debug/deps/*.rlib crates
}

while [ $# -gt 0 ]; do
    case $1 in
    cargo) package "$2" "$3" "$4" ;;
    rustc) compile "$2" "$3" "$4" ;;
    esac
    shift 4
done
join

# An allocator that builds on the global one gets the simulated malloc.
if symbols --undefined-only | grep -q '__rust_alloc$' && ! symbols --defined-only | grep -q '__rust_alloc$'; then
    echo '#[global_allocator] static SYSTEM: std::alloc::System = std::alloc::System;' >system.rs
    compile heapproof_system 2021 system.rs
    join
fi

# The race detector cannot see into the standard library, so contended.rs tells it what happens there.
case $flags in *sanitizer=thread*)
    symbols --undefined-only | sed -nE 's/.*(lock|read|write)_contended.*/lock &/p; s/.*4Once(4call|10call_inner).*/once &/p' >contended.txt
    { cat "$here/contended.rs" && sed 's/ \(.*\)/!("\1");/' contended.txt; } >contended.rs
    sed 's/.* \(.*\)/\1 told_\1/' contended.txt >contended.names
    [ ! -s contended.names ] || "${OBJCOPY:-objcopy}" --redefine-syms contended.names "$object"
    plain --edition 2021 -Copt-level=1 --crate-type rlib --emit obj=contended.o contended.rs
    ld -r "$object" contended.o -o joined.o
    mv joined.o "$object"
    ;;
esac

case $flags in *bool-flag*) set -- --cfg blocks ;; esac
plain "$@" --edition 2021 -Copt-level=1 --crate-type rlib --emit obj=support.o "$here/support.rs"
: >empty.rs
plain --crate-type staticlib --crate-name heapproof_std empty.rs
# The harness ends its threads itself, so it has to run their thread-local destructors. The locks
# wait on futexes, and only the scheduler can let another thread run meanwhile.
set -- --redefine-sym __cxa_thread_atexit_impl=simulated_cxa_thread_atexit
case $flags in *sanitizer=thread*) set -- "$@" --redefine-sym syscall=simulated_syscall ;; esac
"${OBJCOPY:-objcopy}" "$@" libheapproof_std.a
