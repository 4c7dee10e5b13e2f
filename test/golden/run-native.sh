# Compiles the LLVM module on standard input, and runs it on this script's arguments.
set -eu
program=$(mktemp)
trap 'rm -f "$program"' EXIT
clang-19 -O2 -Wno-override-module -x ir - -lm -o "$program"
"$program" "$@"
