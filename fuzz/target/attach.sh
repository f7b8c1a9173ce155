#!/bin/sh
# attach.sh OBJECT...
# Makes a target's objects fit to link with the harness, in place, and writes target.ld for that link.
#  - Every name that they define gets the prefix subject_, so that their malloc is not the process's.
#  - What they call from the list in simulated.txt goes to the harness.
#  - Each writable object gets a gap around it and a row in a table, for bounds and for resetting.
#  - Their constructors are left for the harness to run. Their destructors, which would meet a heap
#    that is gone or was never made, do not run.
# They must be compiled with -fdata-sections -fno-common, and be named without spaces.
set -eu
simulated=$(dirname "$0")/simulated.txt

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
    function place(list) { return sprintf("%s. += 256; start%d = .; KEEP(\"%s\"(\"%s\")) end%d = .;\n", list, n, $1, $2, n) }
    function row(zeroed) { rows = rows sprintf("%s(start%d) %s(end%d) %s(%d)\n", word, n, word, n, word, zeroed); n++ }
    BEGIN { n = 0 }
    { word = length($4) == 16 ? "QUAD" : "LONG" }
    # Priorities up to 100 belong to the compiler and its sanitizers.
    $3 == "INIT_ARRAY" && ($2 == ".init_array" || substr($2, 13) + 0 > 100) {
        priority = $2 == ".init_array" ? 65536 : substr($2, 13) + 0
        constructors[priority] = constructors[priority] sprintf("KEEP(\"%s\"(\"%s\"))\n", $1, $2)
        next
    }
    $3 == "FINI_ARRAY" && ($2 == ".fini_array" || substr($2, 13) + 0 > 100) {
        destructors = destructors sprintf("\"%s\"(\"%s\")\n", $1, $2)
        next
    }
    $8 !~ /^WA[^T]*$/ || $6 ~ /^0+$/ || seen[$1, $2]++ { next }
    $2 ~ /__unnamed_|\.Lubsan|\.LASAN|odr_asan|asan_globals|__sancov|__llvm_|__prof|^\.data\.rel\.ro/ { next }
    $3 == "NOBITS" { zeroes = place(zeroes); row(1) }
    $3 == "PROGBITS" { data = place(data); row(0) }
    END {
        for (priority = 101; priority <= 65536; priority++)
            if (priority in constructors)
                ordered = ordered constructors[priority]
        # Aligned, so that an array has the same alignment in every program that is linked.
        printf "SECTIONS { .subject_data ALIGN(0x10000) : {\n%s. = ALIGN(16) + 256;\n", data
        printf "constructors_start = .;\n%sconstructors_end = .;\n%s", ordered, destructors
        printf "static_objects = .;\n%sQUAD(0) } } INSERT AFTER .data;\n", rows
        printf "SECTIONS { .subject_zeroes ALIGN(0x1000000) : {\n%s. += 256; } } INSERT AFTER .bss;\n", zeroes
    }' >target.ld
awk 'NF == 2 { print "PROVIDE(redirected_" $1 " = simulated_" $2 ");" }' "$simulated" >>target.ld
rm target.names target.renames
