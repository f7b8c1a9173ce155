#!/bin/sh
# The first process of the emulated machine.
export PATH=/usr/bin:/usr/sbin HOME=/root LANG=C.UTF-8
mount -t proc proc /proc
ln -s /proc/self/fd /dev/fd
rm -rf /tmp && mkdir /tmp
cd /tree || exit
uname -srm
sed '/^$/d' arguments | xargs -d '\n' python3 -m pytest -v --color=no \
    --durations=0 --tb=short tests/machines/arm64/checks.py
echo "pytest exited with $?"
mount -o remount,ro /
echo o >/proc/sysrq-trigger
sleep 60
