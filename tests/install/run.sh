#!/usr/bin/env bash
# Usage: run.sh TARBALL
# Uses the tarball and `make install` as a user would, from an empty folder whose path has a space and an accent.
set -euo pipefail
repo=$PWD tarball=$PWD/$1 cc=${CC:-cc}
name=$(basename "$tarball" .tar.gz) version=$(tr -d '[:space:]' <VERSION)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
work="$scratch/café work"
mkdir "$work" && cd "$work"
unset LD_LIBRARY_PATH LD_PRELOAD MAKEFLAGS PREFIX DESTDIR
PATH=$PATH:/sbin:/usr/sbin

fail() { echo "FAIL install: $*" >&2 && exit 1; }
passed() { echo "ok   install: $*"; }
expect() { [[ $3 == "$2" ]] || fail "$1: got '$3', want '$2'"; }
adds() { expect "$*" 42 "$(echo | "$@" 2>&1)"; }
needed() { readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'; }
# Everything is built already, so make is told not to ask Go.
run_make() { make -s -C "$repo" ASK_GO= "$@" >/dev/null; }
snapshot() { (cd "$1" && find . -printf '%p %y %l\n' -type f -exec cksum {} + | sort); }

have() {
  for program; do
    command -v "$program" >/dev/null ||
      { echo "skip install: the checks that need $program, which is not installed" && return 1; }
  done
}

# Builds the user's program against the tree $1 by each means there is, into the folder $2.
build_against() {
  local tree=$1 out=$2 include=$3
  mkdir "$out"
  $cc "$repo/tests/install/add.c" -o "$out/plain" -I"$tree/$include" -L"$tree/lib" -ltfgo -Wl,-rpath,"$tree/lib"
  if have pkg-config; then
    export PKG_CONFIG_PATH=$tree/lib/pkgconfig
    expect "pkg-config's version" "$version" "$(pkg-config --modversion tfgo)"
    # xargs undoes the backslashes that pkg-config puts before spaces.
    pkg-config --cflags --libs tfgo | xargs $cc "$repo/tests/install/add.c" -o "$out/pkg-config"
  fi
  if have cmake c++; then
    cmake -S "$repo/tests/install" -B "$out-cmake" -DCMAKE_PREFIX_PATH="$tree" -DWANTED="$version" >/dev/null
    cmake --build "$out-cmake" >/dev/null
    cp "$out-cmake"/in_{c,cxx} "$out"
  fi
}

check_small() {
  (($(stat -Lc %s "$1") < 35000000)) || fail "$1 has $(stat -Lc %s "$1") bytes"
  expect "symbol tables in $1" 0 "$(readelf -SW "$1" | grep -c '\.symtab\|\.debug_info')"
  # Before glibc 2.34, libc came in several files.
  expect "what $1 needs" libc.so.6 "$(needed "$1" | grep -Ev '^(ld-linux|lib(pthread|dl|resolv)\.so)')"
}

# Installs a mock TensorFlow under $1, and builds two programs for it that print its version.
mock_tensorflow() {
  mkdir -p "$1"/{lib,include/tensorflow/c}
  echo 'const char* TF_Version(void);' >"$1/include/tensorflow/c/c_api.h"
  local library
  for library in libtensorflow libtensorflow_framework; do
    echo 'const char* TF_Version(void) { return "mock"; }' | $cc -shared -fPIC -x c - -o "$1/lib/$library.so.2.19.1" \
      -Wl,-soname,$library.so.2,--version-script="$repo/capi/exports.map"
    ln -s $library.so.2.19.1 "$1/lib/$library.so.2"
    ln -s $library.so.2 "$1/lib/$library.so"
  done
  printf '#include <stdio.h>\n#include <tensorflow/c/c_api.h>\nint main(void) { puts(TF_Version()); }\n' >old.c
  $cc old.c -o old -I"$1/include" -L"$1/lib" -Wl,--no-as-needed -ltensorflow -ltensorflow_framework \
    -Wl,--enable-new-dtags,-rpath,"$1/lib"
  $cc old.c -o old-rpath -I"$1/include" -L"$1/lib" -ltensorflow -Wl,--disable-new-dtags,-rpath,"$1/lib"
}

# The loader splits LD_PRELOAD at spaces, so the library is named through a link.
check_switch() {
  expect "LD_LIBRARY_PATH=$1" 2.19.1 "$(LD_LIBRARY_PATH=$1 ./old 2>&1)"
  ln -sfn "$1" "$scratch/preload"
  expect "LD_PRELOAD from $1" 2.19.1 "$(LD_PRELOAD=$scratch/preload/libtensorflow.so.2 ./old-rpath 2>&1)"
  expect "mocks loaded beside $1" 0 "$(LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=$scratch/preload/libtensorflow.so.2 \
    ./old-rpath | grep -cF "$prefix/lib/libtensorflow")"
}

prefix="$work/it's a prefix"
mock_tensorflow "$prefix"
before=$(snapshot "$prefix")

tar -xzf "$tarball"
mv "$name" moved
check_small moved/lib/libtfgo.so
build_against "$work/moved" from-tarball include
for program in from-tarball/*; do adds "$program"; done
check_switch "$work/moved/lib"
moved/bin/tfgo --help >/dev/null
passed "programs build and run against the tarball"

grep -q "^Go's runtime" moved/THIRD_PARTY_LICENSES || fail "the tarball lacks Go's licence"
modules=$(grep -ahoP '^dep\t\K[^\t]+\t[^\t]+' moved/lib/libtfgo.so moved/bin/tfgo | tr '\t' ' ' | sort -u)
while read -r module; do
  grep -qF "$module: " moved/THIRD_PARTY_LICENSES || fail "the tarball lacks the licence of $module"
done <<<"$modules"
passed "the tarball has the licence of each module that is linked in"

cp "$tarball" first.tar.gz
(umask 077 && TZ=Asia/Tokyo run_make dist)
chmod a+r "$tarball"
cmp first.tar.gz "$tarball" || fail "a second tarball differs from the first"
passed "the tarball is reproducible"

run_make install PREFIX="$prefix/"
# With -n, ldconfig only turns the links in the folder that it is given.
if have ldconfig; then ldconfig -n "$prefix/lib"; fi
expect "TensorFlow's files that changed" "" "$(comm -23 <(echo "$before") <(snapshot "$prefix"))"
expect "a program built for TensorFlow" mock "$(./old)"
check_small "$prefix/lib/libtfgo.so"
check_switch "$prefix/lib/libtfgo"
ln -s "$prefix" "plain prefix" # Not every pkg-config can quote an apostrophe.
build_against "$work/plain prefix" from-prefix include/libtfgo
for program in from-prefix/*; do
  adds "$program"
  LD_LIBRARY_PATH=$prefix/lib adds "$program"
done
passed "installing leaves TensorFlow alone, and new programs get libtfgo"

installed=$(snapshot "$prefix")
echo include/libtfgo/retired.h >>"$prefix/lib/libtfgo/manifest"
touch "$prefix/include/libtfgo/retired.h"
coproc from-prefix/plain
ask() { echo >&"${COPROC[1]}" && read -r answer <&"${COPROC[0]}" && expect "a running program" 42 "$answer"; }
ask
loaded=$(stat -Lc %i "$prefix/lib/libtfgo.so")
run_make install PREFIX="$prefix"
[[ $(stat -Lc %i "$prefix/lib/libtfgo.so") != "$loaded" ]] || fail "a loaded library was written over"
ask
eval "exec ${COPROC[1]}>&-" && wait
expect "the prefix after an upgrade" "$installed" "$(snapshot "$prefix")"
passed "an upgrade removes retired files, and spares a running program"

run_make uninstall PREFIX="$prefix"
run_make uninstall PREFIX="$prefix"
expect "the prefix after uninstalling" "$before" "$(snapshot "$prefix")"
passed "uninstalling leaves what was there before"

mkdir "$prefix/bin" && echo theirs >"$prefix/bin/tfgo"
before=$(snapshot "$prefix")
! run_make install PREFIX="$prefix" 2>refusal || fail "a stranger's file was replaced"
grep -qF "$prefix/bin/tfgo is in the way" refusal || fail "$(cat refusal)"
expect "the prefix after a refusal" "$before" "$(snapshot "$prefix")"
passed "a file that libtfgo did not install is not replaced"

run_make install DESTDIR="$work/package root" PREFIX="$work/final"
[[ ! -e final ]] || fail "DESTDIR was ignored"
! grep -rqF "package root" "package root" || fail "DESTDIR is written in the files"
cp -a "package root$work/final" final
build_against "$work/final" from-package include/libtfgo
for program in from-package/*; do adds "$program"; done
touch "package root$work/final/include/libtfgo/theirs.h"
run_make uninstall DESTDIR="$work/package root" PREFIX="$work/final"
expect "files left under DESTDIR" theirs.h "$(find "package root" ! -type d -printf %f)"
passed "DESTDIR stages an install"
