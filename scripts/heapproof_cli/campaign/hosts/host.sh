#!/bin/sh
# host.sh "HOST JOBS"
# Runs on a host, in a folder that bundle.py packed. It keeps the engines running, and prints what
# they found twice a second. It ends when its output is closed, or when the round must be over.
set -eu
export LC_ALL=C
host=${1% *} jobs=${1#* }
read -r builds seed seconds pause_at stalled_at <plan
[ "$jobs" -gt 0 ] || jobs=$(nproc)
workers=$((jobs > builds ? jobs : builds))
deadline=$(($(date +%s) + seconds))
starts=0 turn=0
echo "$jobs" >./jobs

stop() {
    trap '' HUP INT TERM PIPE
    cat .work/*.pid 2>/dev/null | xargs -r kill -KILL 2>/dev/null || true
    wait
}
trap stop EXIT
trap 'stop; exit 1' HUP INT TERM PIPE

# A worker whose counts have not moved in ten of its turns is replaced, and its input is sent home.
has_stalled() {
    if cmp -s -n "$pause_at" "$files.status" "$files.seen"; then
        [ $((($1 + turn) % workers)) -ge "$jobs" ] || echo >>"$files.still"
    else
        cp "$files.status" "$files.seen"
        : >"$files.still"
    fi
    cmp -s -n "$pause_at" "$files.status" "$files.before" && most=60 || most=10
    [ "$(wc -l <"$files.still")" -ge "$most" ] || return 1
    kill -KILL "$pid"
    wait "$pid" || true
    : >"$files.still"
    cp "$files.status.input" "$(cat "unconfirmed-$(($1 % builds))")/stalled-$starts" || return 0
    perl -e 'open F, "+<", $ARGV[0]; seek F, $ARGV[1], 0; read F, $n, 8; seek F, $ARGV[1], 0;
        print F pack "Q", 1 + unpack "Q", $n' "$files.status" "$stalled_at"
}

keep_running() {
    files=.work/worker$1
    if [ ! -e "$files.pid" ]; then
        cp idle.status "$files.status"
    elif read -r pid <"$files.pid" && kill -0 "$pid" 2>/dev/null && ! has_stalled "$1"; then
        return
    elif cmp -s -n "$pause_at" "$files.status" "$files.before"; then
        rm "$files.pid"
        echo "the engine stops before it runs an input: $(tail -n 6 "$files.log" | tr '\n' ' ')"
        exit 1
    fi
    cp "$files.status" "$files.before"
    starts=$((starts + 1))
    setpriv --pdeathsig KILL sh "launch-$(($1 % builds)).sh" "worker$1" \
        $(((seed + 1000003 * host + 7919 * starts) % 2147483647 + 1)) >"$files.log" 2>&1 &
    echo $! >"$files.pid"
}

# With fewer jobs than builds, the workers take turns.
take_turn() {
    if [ $((($1 + turn) % workers)) -lt "$jobs" ]; then printf '\0'; else printf '\1'; fi |
        dd of=".work/worker$1.status" bs=1 seek="$pause_at" conv=notrunc status=none
}

list_files() {
    find . -type f -size +0 \( -path './corpus/*' -o -path './.suspects/*' -o -name 'id:*' \) \
        ! -name '*,orig:*' ! -name '*.partial' ! -path '*/.state/*' 2>/dev/null | sort
}

# The totals come first, so that they never count an input whose finding is not yet sent.
report() {
    cat .work/*.status >totals
    list_files >present
    printf 'report %s\n' "$(comm -13 sent present |
        tar -czf - --ignore-failed-read jobs totals -T - 2>/dev/null | base64 -w 0)"
    mv present sent
}

list_files >sent
while [ "$(date +%s)" -lt "$deadline" ]; do
    worker=0
    while [ "$worker" -lt "$workers" ]; do
        keep_running "$worker"
        [ "$workers" -eq "$jobs" ] || take_turn "$worker"
        worker=$((worker + 1))
    done
    turn=$((turn + 1))
    sleep 0.5
    report
done
