#!/bin/sh
set -eu
# Numba refuses a cache that it cannot write to, and the root file system may be read-only.
mkdir -p "$NUMBA_CACHE_DIR"
cp -R /opt/kernels/. "$NUMBA_CACHE_DIR"
exec "$@"
