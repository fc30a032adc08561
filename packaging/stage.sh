#!/bin/sh
# Usage: stage.sh tarball|prefix FOLDER
# Lays out what is in build/ under a new folder. docs/install.md describes the two layouts.
set -eu
umask 022
layout=$1 to=$2
case $layout in
  tarball) library=libtfgo.so soname=libtensorflow.so.2 include=include doc=. ;;
  prefix) library=libtfgo.so.0 soname=libtfgo.so.0 include=include/libtfgo doc=share/doc/libtfgo ;;
  *) echo "stage.sh: there is no layout '$layout'" >&2 && exit 2 ;;
esac

mkdir -p "$to/bin" "$to/lib/pkgconfig" "$to/lib/cmake/tfgo" "$to/$include" "$to/$doc"
cp build/tfgo "$to/bin"
cp -R include/tensorflow include/tfgo "$to/$include"
cp LICENSE build/THIRD_PARTY_LICENSES "$to/$doc"
for file in pkgconfig/tfgo.pc cmake/tfgo/tfgoConfig.cmake cmake/tfgo/tfgoConfigVersion.cmake; do
  sed -e "s|@VERSION@|$(tr -d '[:space:]' <VERSION)|" -e "s|@LIBRARY@|$library|" -e "s|@SONAME@|$soname|" \
    -e "s|@INCLUDE@|$include|" "packaging/${file##*/}.in" >"$to/lib/$file"
done

if [ "$layout" = tarball ]; then
  cp -P build/libtfgo.so build/libtensorflow*.so* "$to/lib"
else
  cp build/prefix-libtfgo.so.0 "$to/lib/libtfgo.so.0"
  ln -s libtfgo.so.0 "$to/lib/libtfgo.so"
  mkdir "$to/lib/libtfgo"
  cp build/prefix-libtensorflow.so.2 "$to/lib/libtfgo/libtensorflow.so.2"
  for name in libtensorflow.so libtensorflow_framework.so libtensorflow_framework.so.2; do
    ln -s ../libtfgo.so.0 "$to/lib/libtfgo/$name"
  done
fi
# The builder's umask leaves no trace.
chmod -R u=rwX,go=rX,a-st "$to"
