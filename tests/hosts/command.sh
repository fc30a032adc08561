#!/bin/sh
# The built command as a host of custom ops. Go's tests cannot show this, since their binary has no C functions.
set -u
graph=examples/custom_op/smooth.pbtxt
failures=0

# Takes the exit code, a part of what is printed, and the command's arguments.
expect() {
  code=$1 words=$2
  shift 2
  printed=$(build/tfgo "$@" 2>&1)
  case $?:$printed in
    "$code":*"$words"*) ;;
    *)
      printf 'FAIL tfgo %s\nwant exit code %s and "%s", got:\n%s\n' "$*" "$code" "$words" "$printed"
      failures=$((failures + 1))
      ;;
  esac
}

for library in build/moving_average.so build/unusual/linked.so; do
  expect 0 '"means": [3.0, 4.5, 6.0, 9.0]' run $graph --load-ops $library --value 'values=[3, 6, 9, 12]' --json
done
expect 0 '"missing_ops":["MovingAverage"]' show $graph --json
expect 0 '"missing_ops":[]' show $graph --json --load-ops build/unusual/constructor.so --load-ops build/moving_average.so
expect 0 MovingAverage profile $graph --load-ops build/moving_average.so --batch 100 --runs 3
expect 0 '"concurrency":4' bench $graph --load-ops build/moving_average.so --concurrency 4 --runs 200 --json
expect 1 MovingAverage run $graph --value 'values=[1]'
expect 1 "needs TensorFlow's C++" show $graph --load-ops build/unusual/cpp.so
expect 1 'flaot is neither a dtype' show $graph --load-ops build/unusual/mistaken.so
expect 1 'not a shared library' show $graph --load-ops README.md
expect 2 'needs the path' show $graph --load-ops ''
[ $failures = 0 ]
