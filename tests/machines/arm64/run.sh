#!/bin/sh
# run.sh FOLDER [PYTEST ARGUMENT...]
# Boots Debian's arm64 kernel and packages under qemu, and runs checks.py there on this tree. The
# machine has no network. FOLDER keeps its disk, with the compiled harness, for the next run.
set -eu
root=$(cd "$(dirname "$0")/../../.." && pwd)
mkdir -p "$1"
folder=$(cd "$1" && pwd)
shift

# Packages are only unpacked, which needs neither root nor an emulator.
make_disk() {
    packages="$("$root/scripts/setup" --list depends | paste -sd,),linux-image-cloud-arm64"
    packages="$packages,python3-pytest,libjemalloc2"
    packages="$packages,dash,coreutils,findutils,mawk,sed,grep,tar,mount,util-linux"
    rm -rf "$folder/root"
    mmdebstrap --mode=chrootless --variant=extract --arch=arm64 --include="$packages" \
        --hook-dir=/usr/share/mmdebstrap/hooks/merged-usr "${SUITE:-bookworm}" "$folder/root"
    (
        cd "$folder/root"
        mkdir -p proc dev tmp root
        ln -sf mawk usr/bin/awk
        ln -sf gcc usr/bin/cc
        cp boot/vmlinuz-* ../kernel
        printf '#!/bin/sh\nmount -t devtmpfs dev /dev\nrm -rf /tree && tar -xf /dev/nvme0n2\n' >init
        echo 'exec sh /tree/tests/machines/arm64/init.sh' >>init
        chmod +x init
    )
    mke2fs -q -t ext4 -d "$folder/root" "$folder/new.disk" 8G
    mv "$folder/new.disk" "$folder/disk"
    rm -rf "$folder/root"
}

[ -e "$folder/disk" ] || make_disk
printf '%s\n' "$@" >"$folder/arguments"
git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -cf "$folder/tree.tar" --transform 's,^,tree/,' -C "$root" --null -T - -C "$folder" arguments

qemu-system-aarch64 -machine virt -cpu neoverse-n1 -smp "$(nproc)" -m 4G -nic none -no-reboot \
    -display none -serial stdio -kernel "$folder/kernel" \
    -append 'root=/dev/nvme0n1 rootwait rw init=/init quiet panic=-1' -device nvme,serial=disks \
    -drive "file=$(echo "$folder" | sed 's/,/,,/g')/disk,if=none,format=raw,id=disk" \
    -drive "file=$(echo "$folder" | sed 's/,/,,/g')/tree.tar,if=none,format=raw,id=tree" \
    -device nvme-ns,drive=disk -device nvme-ns,drive=tree </dev/null | tee "$folder/log"
grep -q '^pytest exited with 0' "$folder/log"
