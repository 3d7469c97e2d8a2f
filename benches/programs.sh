# shellcheck shell=bash
# Builds $PROGRAM, and sets up what programs.py needs.
. tests/lib/tools.sh

conda_install time time=1.10
cargo build --quiet --release --package dlpack-gen >&2
export PROGRAM=${CARGO_TARGET_DIR:-target}/release/dlpack-gen PATH=$TOOLS/time/bin:$PATH PYTHONPATH=$ROOT/benches
