#!/bin/sh
# Prints the licences and notices of Go, and of each module that is linked into the library or the command.
set -eu
go=${GO:-go}
export LC_ALL=C

heading() { printf '\n%s\n%s\n%s\n\n' "$rule" "$1" "$rule"; }
rule=$(printf '%080d' 0 | tr 0 =)

echo "libtfgo and the tfgo command contain the following software."
heading "Go's runtime and standard library: LICENSE"
# Some distributions move Go's licence out of its tree. The Go project's modules have the same one.
from=$("$go" env GOROOT)
[ -f "$from/LICENSE" ] || from=$("$go" list -m -f '{{.Dir}}' golang.org/x/sys)
cat "$from/LICENSE"
[ ! -f "$from/PATENTS" ] || { heading "Go's runtime and standard library: PATENTS" && cat "$from/PATENTS"; }

packages=$(CGO_ENABLED=1 "$go" list -deps -buildvcs=false -tags exports,grpcnotrace \
  -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}' ./capi ./cmd/tfgo)

# A package may have a licence of its own in any folder between itself and its module's root.
echo "$packages" | while IFS='|' read -r module root folder; do
  while [ "${#folder}" -ge "${#root}" ]; do
    echo "$module|$root|$folder"
    folder=${folder%/*}
  done
done | sort -u | while IFS='|' read -r module root folder; do
  found=
  for file in "$folder"/LICEN[CS]E* "$folder"/COPYING* "$folder"/NOTICE* "$folder"/PATENTS* "$folder"/THIRD_PARTY_LICENSES/*; do
    [ -f "$file" ] || continue
    heading "$module: ${file#"$root"/}"
    cat "$file"
    found=yes
  done
  if [ "$folder" = "$root" ] && [ -z "$found" ]; then
    echo "licences.sh: $module has no licence in $root" >&2
    exit 1
  fi
done
