#!/usr/bin/env bash
# Usage: readme.sh [PAGE]
# Runs the snippets of the README, or of another page, in order and in one shell. A scratch folder is the checkout and HOME.
#   sh          its lines are run
#   console     lines that start with "$ " are run, and must print the others; a final "..." stands for anything
#   c, cpp, go, python
#               is saved under the name in its first line, which a later command must use
set -Eeuo pipefail
repo=$PWD page=${1:-README.md} python=${PYTHON:-python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/checkout" && cd "$scratch/checkout"
ln -s "$repo"/* .
rm -rf hello hello.c hello.py # Links to what a reader has made from these snippets.
rm VERSION && cp "$repo/VERSION" . # Go does not embed a link.
unset MAKEFLAGS PREFIX DESTDIR

fail() { echo "FAIL $page: $*" >&2 && exit 1; }

# Go keeps its caches where they were.
GOCACHE=$(${GO:-go} env GOCACHE) GOPATH=$(${GO:-go} env GOPATH) GOENV=$(${GO:-go} env GOENV)
export GOCACHE GOPATH GOENV HOME=$scratch
# A Go snippet uses only the modules that the build has checked and cached.
export GOSUMDB=off
go() { GOPROXY=off command "${GO:-go}" "$@"; }

# Everything is built already. `make test` is what runs this script, so it is only looked up.
make() {
  if [[ $* == test ]]; then
    grep -q '^test:' "$repo"/mk/*.mk
  else
    command make -s -C "$repo" ASK_GO= "$@"
  fi
}

# The environment sees the interpreter's NumPy and pip, so nothing is fetched. Despite its name,
# PIP_NO_BUILD_ISOLATION=0 turns isolation off. `pip install -q FOLDER` installs from the real checkout.
export PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0 PIP_DISABLE_PIP_VERSION_CHECK=1
export PIP_ROOT_USER_ACTION=ignore PIP_IGNORE_INSTALLED=1 PIP_NO_DEPS=1
python3() {
  command "$python" "$@" --system-site-packages --without-pip
  printf '#!/bin/sh\ncd "%s" && exec "%s" -m pip "$1" "$2" .\n' "$repo" "$PWD/.venv/bin/python" >.venv/bin/pip
  chmod +x .venv/bin/pip
}

# Names the tool that the commands need and this machine lacks, if any.
lacking() {
  if [[ $1 == *venv* ]] && ! command "$python" -c 'import numpy, pip, venv' 2>/dev/null; then
    echo "$python with NumPy and pip"
  elif [[ $1 == *pkg-config* || $1 == ./hello* ]] && ! command -v pkg-config >/dev/null; then
    echo pkg-config
  elif [[ $1 == c++* ]] && ! command -v c++ >/dev/null; then
    echo c++
  fi
}

run() {
  local commands=$1 first=${1%%$'\n'*} lack printed
  used+=$commands$'\n'
  lack=$(lacking "$commands")
  if [[ $lack ]]; then
    echo "skip $page: '$first' needs $lack"
    return
  fi
  trap 'fail "this failed: $BASH_COMMAND"' ERR
  eval "$commands" >"$scratch/printed" </dev/null
  printed=$(<"$scratch/printed")
  [[ $# == 1 || $printed == "$2" || $2 == *... && $printed == "${2%...}"* ]] ||
    fail "'$first' printed '$printed', and not '$2'"
  echo "ok   $page: $first"
}

saved=() used=
mapfile -t lines <"$repo/$page"
language= block=
for line in "${lines[@]}"; do
  if [[ $line != '```'* ]]; then
    block+=$line$'\n'
  elif [[ ! $language ]]; then
    language=${line#'```'} block=
    [[ $language ]] || fail "a snippet has no language"
  else
    case $language in
      sh) run "$block" ;;
      console) run "$(sed -n 's/^\$ //p' <<<"$block")" "$(sed '/^\$ /d' <<<"$block")" ;;
      c | cpp | go | python)
        read -r _ name <<<"$block"
        rm -f "$name"
        printf %s "$block" >"$name"
        saved+=("$name")
        ;;
      *) fail "a snippet in $language cannot be run" ;;
    esac
    language=
  fi
done
for name in "${saved[@]}"; do
  [[ $used == *" $name"* ]] || fail "no command uses $name"
done
