#!/bin/sh
# Usage: dist.sh NAME
# Writes build/NAME.tar.gz. Its bytes depend on the sources and the compilers alone.
set -eu
name=$1
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
# 1 January 2000, where there is no commit to take the time from.
time=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || echo 946684800)}

packaging/stage.sh tarball "$stage/$name"
tar -C "$stage" -cf "$stage/tar" --format=ustar --sort=name --mtime="@$time" --owner=0 --group=0 --numeric-owner "$name"
gzip -n "$stage/tar"
mv -f "$stage/tar.gz" "build/$name.tar.gz"
echo "Wrote build/$name.tar.gz"
