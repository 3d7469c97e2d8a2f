# shellcheck shell=bash
# The device back ends: OpenCL on PoCL, CUDA on a mock of the driver, and both with no driver.
. tests/lib/tools.sh
. tests/lib/extension.sh
need_c
need_frameworks
need_opencl
need_bindings

work=$ROOT/target/devices
rm -rf "$work"
mkdir -p "$work/mock" "$work/hidden"
cc -std=c2x -Wall -Wextra -Werror -shared -fPIC -pthread tests/devices/mock_cuda.c -o "$work/mock/libcuda.so"

backends() { cargo test --quiet --locked --package device-tests --features backends "$@"; }

export LD_LIBRARY_PATH=$work/mock${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
backends --test backends -- --ignored --skip missing::
backends --doc

# A file that cannot be loaded ends the search for its name, so these hide any installed drivers.
touch "$work"/hidden/{libcuda.so,libcuda.so.1,libOpenCL.so.1}
OPENCL_DYLIB_PATH=$work/hidden/libOpenCL.so.1 LD_LIBRARY_PATH=$work/hidden backends --test backends -- --ignored missing::

# cudarc takes one way to link, and candle chooses this one.
cargo check --quiet --locked --package dlpack-core --features cuda,cudarc/dynamic-linking

build_extension tests/python/extension/Cargo.toml probe probe
PYTHONPATH=$PYTHONPATH:tests/python:$BINDINGS/python python -m pytest --quiet tests/devices
