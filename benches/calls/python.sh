# shellcheck shell=bash
# Python's wrapper, beside apache-tvm-ffi, PyO3 with rust-numpy, and ndpointer.
. benches/calls/wrappers.bash
need_frameworks

# Installed from its wheel, as users have it.
rm -rf "$CALLS/python"
dlpack_gen pack --library "$CALLS/libtimed.so" --lang python --out "$CALLS/python" >&2
python -m pip install --quiet --no-index --target "$CALLS/python/site" "$CALLS"/python/timed-*.whl

# As benches/python/run builds it, so that the two share the work.
pyo3=$ROOT/target/bench-python
PYO3_BUILD_EXTENSION_MODULE=1 cargo build --quiet --release --locked --features peers \
    --manifest-path benches/python/Cargo.toml --target-dir "$pyo3"
PYTHONPATH=$CALLS/python/site:benches/python python benches/calls/python.py "$CALLS/libtimed.so" "$pyo3/release/libtimed.so"
