# shellcheck shell=bash
# What is generated and committed is fresh.
. tests/lib/tools.sh

with_program cargo run --quiet --package dlpack-gen -- --check
