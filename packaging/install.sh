#!/bin/sh
# Usage: PREFIX=... DESTDIR=... install.sh install|uninstall
# A manifest lists the files and folders that were made. Nothing else is ever replaced or removed.
set -eu
umask 022
export LC_ALL=C

fail() {
  echo "make $action: $*" >&2
  exit 1
}

exists() { [ -e "$1" ] || [ -L "$1" ]; }

# Some shells leave the tilde in PREFIX=~/x.
expand_tilde() {
  case $1 in
    \~ | \~/*) printf '%s' "$HOME${1#\~}" ;;
    *) printf '%s' "$1" ;;
  esac
}

# Removes the entries on standard input. A folder, which ends in a slash, goes only if it is empty.
remove() {
  sort -r | while IFS= read -r entry; do
    case $entry in
      '' | /* | *..*) ;;
      */) rmdir "$root/$entry" 2>/dev/null || true ;;
      *) rm -f "$root/$entry" ;;
    esac
  done
}

# Renaming leaves the old file whole for a program that has it loaded. ldconfig passes over the hidden name.
put() {
  hidden=${2%/*}/.libtfgo.new
  rm -f "$hidden"
  cp -P "$1" "$hidden" || { rm -f "$hidden" && fail "cannot write $2"; }
  mv -fT "$hidden" "$2"
}

# Lists what the manifest must hold: each staged file, and each folder that does not belong to someone else.
entries() {
  (cd "$work/tree" && find . -mindepth 1 \( -type d -printf '%P/\n' -o -printf '%P\n' \)) | sort | while IFS= read -r entry; do
    if ! exists "$root/${entry%/}" || grep -qxF "$entry" "$work/old"; then
      echo "$entry"
    elif [ "${entry%/}" = "$entry" ] || [ ! -d "$root/$entry" ]; then
      fail "$root/${entry%/} is in the way, and was not installed by libtfgo. Move it, or choose another PREFIX."
    fi
  done
}

install() {
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  packaging/stage.sh prefix "$work/tree"
  if [ -f "$manifest" ]; then cp "$manifest" "$work/old"; else : >"$work/old"; fi
  entries >"$work/new"

  # The manifest comes first, so that an install which is cut short can be repeated or undone.
  { mkdir -p "${manifest%/*}" && [ -w "${manifest%/*}" ]; } || fail "cannot write under $root. Use sudo, or choose another PREFIX."
  sort -u "$work/old" "$work/new" >"$work/both"
  put "$work/both" "$manifest"
  while IFS= read -r entry; do
    case $entry in
      */) mkdir -p "$root/$entry" ;;
      *) put "$work/tree/$entry" "$root/$entry" ;;
    esac
  done <"$work/new"
  comm -23 "$work/both" "$work/new" | remove
  put "$work/new" "$manifest"

  echo "Installed libtfgo under $root."
  echo "  Build with it:    pkg-config --cflags --libs tfgo   (in $prefix/lib/pkgconfig)"
  echo "  Switch a program: LD_LIBRARY_PATH=$prefix/lib/libtfgo"
}

uninstall() {
  if [ ! -f "$manifest" ]; then
    echo "libtfgo is not installed under $root."
    return
  fi
  [ -w "${manifest%/*}" ] || fail "cannot write under $root. Use sudo."
  folders=$(grep '/$' "$manifest" || true)
  grep -v '/$' "$manifest" | remove
  rm -f "$manifest"
  echo "$folders" | remove
  echo "Removed libtfgo from $root."
}

action=$1
prefix=$(expand_tilde "$PREFIX")
[ -n "$prefix" ] || fail "PREFIX is empty."
case $prefix in
  /*) ;;
  *) prefix=$PWD/$prefix ;;
esac
prefix=${prefix%/}
root=$(expand_tilde "${DESTDIR:-}")
root=${root%/}$prefix
case $root in
  /* | '') ;;
  *) root=$PWD/$root ;;
esac
manifest=$root/lib/libtfgo/manifest

case $action in
  install) install ;;
  uninstall) uninstall ;;
  *) fail "is neither install nor uninstall" ;;
esac
