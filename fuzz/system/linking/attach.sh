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

# Not nm, which takes far longer to load its plugins than to run.
"${READELF:-readelf}" --symbols --wide "$@" |
    awk '$1 ~ /^[0-9]+:$/ && NF > 7 && $5 != "LOCAL" { print $NF, $(NF - 1) }' >target.symbols
awk '$2 != "UND" && $1 !~ /^_*(afl|asan|covrec|llvm|odr_asan|prof|sancov|x86\.get_pc)[_.dc]/ && !seen[$1]++ {
    print $1, "subject_" $1 }' target.symbols >target.names
# objcopy cannot give two symbols one name, so the linker script joins them.
awk 'FILENAME == "target.names" { own[$1]; print; next }
     NF >= 2 && !/^#/ && !($1 in own) { print $1, "redirected_" $1 }' target.names "$simulated" >target.renames

# Firmware finds its heap through symbols of the linker's. Without one for the end, it has 16 MiB.
heap=$(awk 'FILENAME != "target.symbols" { role[$1] = $2; next } $2 == "UND" { used[role[$1]] }
    END { print !("heap_start" in used) ? 0 : "heap_end" in used || "heap_size" in used ? 262144 : 16777216 }' "$simulated" target.symbols)

for object; do
    # ASan's flag is a common symbol, which a prebuilt object now defines, as every other does.
    "${OBJCOPY:-objcopy}" --redefine-syms=target.renames --weaken-symbol=___asan_globals_registered "$object"
    # A constructor is the compiler's own if it leads to one of its functions.
    "${READELF:-readelf}" --relocs --wide "$object" | awk -v object="$object" '
        /^Relocation section/ { split($3, quoted, "\047"); name = quoted[2]; sub(/^\.rela?/, "", name) }
        name ~ /^\.(init|fini)_array\./ && /san(cov)?\.module_[cd]tor|_sub_[ID]_00099/ { print object, name, "COMPILER" }'
    "${READELF:-readelf}" --section-headers --wide "$object" | sed -n "s|^ *\[ *[0-9]*\]|$object|p"
done | awk -v heap="$heap" '
    # mawk cannot format more than 8 KiB at once, and joining ever longer text is slow.
    function add(list, line) { lines[list, count[list]++] = line }
    function write(list,    i) { for (i = 0; i < count[list]; i++) print lines[list, i] }
    function place(list, is_zeroed) {
        n++
        add(list, ". += 256; start" n " = .; KEEP(" section ") end" n " = .;")
        add("rows", word "(start" n ") " word "(end" n ") " word "(" is_zeroed ")")
    }
    { word = length($4) == 16 ? "QUAD" : "LONG"; section = "\"" $1 "\"(\"" $2 "\")" }
    $3 == "COMPILER" { of_compiler[section]; next }
    $3 == "INIT_ARRAY" || $3 == "FINI_ARRAY" {
        priority = split($2, parts, ".") > 2 ? parts[3] + 0 : "unprioritised"
        if (priority + 0 > last)
            last = priority
        if (!(section in of_compiler))
            add($3 == "INIT_ARRAY" ? priority : "destructors", "KEEP(" section ")")
        next
    }
    $8 !~ /^WA[^T]*$/ || $6 ~ /^0+$/ || seen[$1, $2]++ { next }
    $2 ~ /__unnamed_|\.Lubsan|\.LASAN|odr_asan|asan_globals|__sancov|__llvm_|__prof|^\.data\.rel\.ro/ { next }
    $3 == "NOBITS" { place("zeroes", 1) }
    $3 == "PROGBITS" { place("data", 0) }
    END {
        if (heap > 0) {
            add("zeroes", ". = ALIGN(16) + 256; simulated_heap_start = .; . += " heap "; simulated_heap_end = .;")
            add("rows", word "(simulated_heap_start) " word "(simulated_heap_end) " word "(1)")
            print "simulated_heap_size = " heap "; simulated_stack_size = 1024;"
            if (heap > 262144)
                print "open_heap_start = simulated_heap_start;"
        }
        # Aligned, so that an array has the same alignment in every program that is linked.
        print "SECTIONS { .subject_data ALIGN(0x10000) : {"
        write("data")
        print ". = ALIGN(16) + 256; constructors_start = .;"
        for (priority = 0; priority <= last; priority++)
            if (priority in count)
                write(priority)
        write("unprioritised")
        print "constructors_end = .;"
        write("destructors")
        print "static_objects = .;"
        write("rows")
        print "QUAD(0) } } INSERT AFTER .data;"
        print "SECTIONS { .subject_zeroes ALIGN(0x1000000) : {"
        write("zeroes")
        print ". += 256; } } INSERT AFTER .bss;"
    }' >target.ld
awk 'NF >= 2 && !/^#/ { print "PROVIDE(redirected_" $1 " = simulated_" $2 ");" }' "$simulated" >>target.ld
# For dlsym, a table of those names. Each has its text, and its function if this program has it.
if grep -q '^dlv\?sym UND' target.symbols; then
    word=$("${READELF:-readelf}" --file-header "$1" | awk '/Class:/ { print $2 == "ELF64" ? "QUAD" : "LONG" }')
    awk -v word="$word" 'BEGIN { for (i = 32; i < 127; i++) code[sprintf("%c", i)] = i
            print "SECTIONS { .simulated_symbols : {" }
        NF >= 2 && !/^#/ {
            printf "symbol%d = .;", NR
            for (i = 1; i <= length($1); i++) printf " BYTE(%d)", code[substr($1, i, 1)]
            print " BYTE(0)"
            rows[NR] = word "(symbol" NR ") " word "(DEFINED(simulated_" $2 ") ? simulated_" $2 " : 0)" }
        END { print ". = ALIGN(8); simulated_symbols = .;"
            for (n in rows) print rows[n]
            print "QUAD(0) } } INSERT AFTER .rodata;" }' "$simulated" >>target.ld
fi
rm target.symbols target.names target.renames
