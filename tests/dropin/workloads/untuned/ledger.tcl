# Keeps lists in a dictionary, and sorts and joins them.
for {set i 0} {$i < 900000} {incr i} {
    dict lappend ledger account[expr {$i * 7919 % 20011}] [list $i "entry [expr {$i % 977}]"]
}
dict for {name entries} $ledger {
    incr total [string length [join [lsort -index 1 $entries]]]
}
puts $total
