# shellcheck shell=bash
# Python's wrapper, beside apache-tvm-ffi, PyO3 with rust-numpy, uniffi and ndpointer.
. benches/calls/wrappers.bash
need_frameworks

# Installed from its wheel, as users have it.
rm -rf "$CALLS/python"
cargo build --quiet --release --locked --manifest-path benches/calls/compound/Cargo.toml --target-dir target/bench-calls
for library in timed compound; do
    dlpack_gen pack --library "$CALLS/lib$library.so" --lang python --out "$CALLS/python" >&2
done
python -m pip install --quiet --no-index --target "$CALLS/python/site" "$CALLS"/python/*.whl

python -m pip install --quiet --target "$CALLS/python/uniffi" uniffi-bindgen==0.31.0
(cd benches/calls/compound && "$CALLS/python/uniffi/bin/uniffi-bindgen" generate --no-format --language python \
    --library "$CALLS/libcompound.so" --out-dir "$CALLS/python/site/by_uniffi") >&2
cp "$CALLS/libcompound.so" "$CALLS/python/site/by_uniffi"

# As benches/python/run builds it, so that the two share the work.
pyo3=$ROOT/target/bench-python
PYO3_BUILD_EXTENSION_MODULE=1 cargo build --quiet --release --locked --features peers \
    --manifest-path benches/python/Cargo.toml --target-dir "$pyo3"
PYTHONPATH=$CALLS/python/site:benches/python python benches/calls/python.py "$CALLS/libtimed.so" "$pyo3/release/libtimed.so"
