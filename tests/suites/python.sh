# shellcheck shell=bash
# The PyO3 layer against NumPy, PyTorch, JAX, PyArrow and apache-tvm-ffi, with its manual and examples.
. tests/lib/tools.sh
. tests/lib/extension.sh
need_bindings
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$ROOT/target} PYTHONPATH=$BINDINGS/python

# PyO3 is rebuilt for each interpreter and for maturin, so the build that other suites share is last.
(
    need_free_threaded
    build_extension tests/python/extension/Cargo.toml probe probe
    python -m pytest --quiet tests/python/test_{threads,streams,careless,rust_numpy}.py
)

(
    need_oldest_python
    build_extension tests/python/oldest/Cargo.toml oldest pointcloud walkers
    python -m pytest --quiet examples/{pointcloud,walkers}/tests/test_*_numpy.py
    rm "$CARGO_TARGET_DIR"/python/{pointcloud,walkers}.so
)

need_frameworks
wheels=$CARGO_TARGET_DIR/pointcloud
rm -rf "$wheels"
maturin build --quiet --locked --generate-stubs --manifest-path examples/pointcloud/Cargo.toml --out "$wheels"
python -m pip install --quiet --no-index --target "$wheels/site" "$wheels"/pointcloud-*-cp310-abi3-*.whl
PYTHONPATH=$PYTHONPATH:$wheels/site

for example in walkers weights; do
    build_extension "examples/$example/Cargo.toml" "$example" "$example"
done
build_extension tests/python/extension/Cargo.toml probe probe demo
python -m pytest --quiet --rootdir . --doctest-glob '*.md' tests/python docs/python.md \
    examples/{pointcloud,walkers,weights}

# The type checker is in the other environment.
VIRTUAL_ENV='' need_python
python -m mypy.stubtest --concise --allowlist examples/pointcloud/tests/stubtest.txt \
    --mypy-config-file examples/pointcloud/tests/stubtest.ini pointcloud
mypy --strict --no-error-summary examples/pointcloud/tests/typed.py
stubs=$wheels/site/pointcloud/__init__.pyi
grep -qF 'depth: NDArray[float32] |' "$stubs" || die "the stubs lack an argument's type: $(cat "$stubs")"
