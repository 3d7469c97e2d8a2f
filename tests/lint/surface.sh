# shellcheck shell=bash
# What is generated is fresh, and what is public is what tests/api records.
. tests/lib/tools.sh
need_python

with_program cargo run --quiet --package dlpack-gen -- --check
with_program tests/api/snapshot --check
