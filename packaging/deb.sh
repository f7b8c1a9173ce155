#!/bin/sh
# deb.sh VERSION   Builds a Debian package from the tarball of `make dist`, into build/.
set -eu
version=$1

# The packages that scripts/setup knows for a purpose, as a control file lists them.
packages() {
    scripts/setup --list "$1" | paste -sd, | sed 's/,/, /g; s/|/ | /g'
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xzf "build/heapproof-$version.tar.gz" -C "$work"
source=$work/heapproof-$version
mv "$source/packaging/debian" "$source/debian"
sed -i "s/@BUILD_DEPENDS@/$(packages build-depends)/; s/@DEPENDS@/$(packages depends)/
    s/@RECOMMENDS@/$(packages recommends)/; s/@VERSION@/$version/
    s/@DATE@/$(date -uR -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")/" \
    "$source/debian/control" "$source/debian/changelog"
sed 's/^$/./; s/^/ /; 1,4d' LICENSE >>"$source/debian/copyright"

# What was given to this make, such as PREFIX, is not meant for the package.
(cd "$source" && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign --no-pre-clean)
mv "$work"/heapproof_*.deb build/
echo wrote build/heapproof_"$version"_*.deb
