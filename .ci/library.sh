#!/usr/bin/env bash
# Runs the library's example on a copy of the triage skill.
set -euo pipefail

cargo build --quiet --workspace --example own_model
example=${CARGO_TARGET_DIR:-$PWD/target}/debug/examples/own_model

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/examples"
cp -r examples/triage "$scratch/examples"
cd "$scratch"
env -i HOME="$scratch/home" "$example" | tee printed
grep -q 'the Best version' printed
grep -q 'Queue: Kestrel' trained.md
