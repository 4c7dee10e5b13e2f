#!/usr/bin/env bash
# Tests the tools that are on PATH, however they were installed, with no Rust.
set -euo pipefail
cd "$(dirname "$0")/.."

for source in src/bin/*.rs; do
  "$(basename "$source" .rs)" --version >/dev/null
done
for program in benchmarks/*/*.bril; do
  read -ra args <<<"$(sed -n 's/^# ARGS://p' "$program")"
  expected=${program%.bril}.out
  bril2json <"$program" | to-ssa | dce | from-ssa | interp ${args[@]+"${args[@]}"} | cmp - "$expected"
  bril-opt "$program" | interp --engine jit ${args[@]+"${args[@]}"} | cmp - "$expected"
done
bril-prove --pass dce benchmarks/core/hailstone.bril
bril-view --opt benchmarks/core/hailstone.bril >/dev/null
bril-fuzz --count 50
