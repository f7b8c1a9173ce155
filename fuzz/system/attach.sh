#!/bin/sh
# attach.sh OBJECT...
# Makes a target's objects fit to link with the harness, in place, and writes target.ld for that link.
#  - Every name that they define gets the prefix subject_, so that their malloc is not the process's.
#  - What they call from the list in simulated.txt, or in the file $SIMULATED, goes to the harness.
#  - Each writable object gets a gap around it and a row in a table, for bounds and for resetting.
#  - Their constructors are left for the harness to run. Their destructors, which would meet a heap
#    that is gone or was never made, do not run.
# They must be compiled with -fdata-sections -fno-common, and be named without spaces.
set -eu
simulated=${SIMULATED:-$(dirname "$0")/simulated.txt}

"${NM:-nm}" --extern-only --defined-only --format=posix "$@" |
    awk 'NF > 1 && $1 !~ /^_*(afl|asan|covrec|llvm|odr_asan|prof|sancov|x86\.get_pc)[_.dc]/ && !seen[$1]++ {
        print $1, "subject_" $1 }' >target.names
# objcopy cannot give two symbols one name, so the linker script joins them.
awk 'FILENAME == "target.names" { own[$1]; print; next }
     NF == 2 && !($1 in own) { print $1, "redirected_" $1 }' target.names "$simulated" >target.renames

for object; do
    "${OBJCOPY:-objcopy}" --redefine-syms=target.renames "$object"
    "${READELF:-readelf}" --section-headers --wide "$object" | sed -n "s|^ *\[ *[0-9]*\]|$object|p"
done | awk '
    # mawk cannot format more than 8 KiB at once, and joining ever longer text is slow.
    function add(list, line) { lines[list, count[list]++] = line }
    function write(list,    i) { for (i = 0; i < count[list]; i++) print lines[list, i] }
    function place(list, is_zeroed) {
        n++
        add(list, ". += 256; start" n " = .; KEEP(" section ") end" n " = .;")
        add("rows", word "(start" n ") " word "(end" n ") " word "(" is_zeroed ")")
    }
    { word = length($4) == 16 ? "QUAD" : "LONG"; section = "\"" $1 "\"(\"" $2 "\")" }
    $3 == "INIT_ARRAY" || $3 == "FINI_ARRAY" {
        priority = split($2, parts, ".") > 2 ? parts[3] + 0 : 65536
        # Priorities up to 100 belong to the compiler and its sanitizers.
        if (priority > 100)
            add($3 == "INIT_ARRAY" ? priority : "destructors", "KEEP(" section ")")
        next
    }
    $8 !~ /^WA[^T]*$/ || $6 ~ /^0+$/ || seen[$1, $2]++ { next }
    $2 ~ /__unnamed_|\.Lubsan|\.LASAN|odr_asan|asan_globals|__sancov|__llvm_|__prof|^\.data\.rel\.ro/ { next }
    $3 == "NOBITS" { place("zeroes", 1) }
    $3 == "PROGBITS" { place("data", 0) }
    END {
        # Aligned, so that an array has the same alignment in every program that is linked.
        print "SECTIONS { .subject_data ALIGN(0x10000) : {"
        write("data")
        print ". = ALIGN(16) + 256; constructors_start = .;"
        for (priority = 101; priority <= 65536; priority++)
            if (priority in count)
                write(priority)
        print "constructors_end = .;"
        write("destructors")
        print "static_objects = .;"
        write("rows")
        print "QUAD(0) } } INSERT AFTER .data;"
        print "SECTIONS { .subject_zeroes ALIGN(0x1000000) : {"
        write("zeroes")
        print ". += 256; } } INSERT AFTER .bss;"
    }' >target.ld
awk 'NF == 2 { print "PROVIDE(redirected_" $1 " = simulated_" $2 ");" }' "$simulated" >>target.ld
rm target.names target.renames
