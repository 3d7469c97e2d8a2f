# shellcheck shell=bash
# What is generated and committed is fresh.
. tests/lib/tools.sh

with_program cargo run --quiet --package dlpack-gen -- --check

# Each crate's package needs the file, and neither can reach the other's.
cmp templates/python/helpers/_frameworks.py dlpack-core/src/python/import/frameworks.py ||
    die "copy the ctypes helpers' _frameworks.py over the PyO3 layer's frameworks.py"
