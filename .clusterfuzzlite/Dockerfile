# The image has all that `heapproof build` needs: clang, binutils and Python 3.11.
FROM gcr.io/oss-fuzz-base/base-builder:v1
COPY . $SRC/heapproof
WORKDIR $SRC/heapproof
COPY .clusterfuzzlite/build.sh $SRC/
