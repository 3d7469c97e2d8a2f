# shellcheck shell=bash
# CUDA tensors to and from PyTorch and CuPy. It needs a GPU, and a python3 that has both and pytest.
#
# DLPACK_GPU_MODULE names a folder with probe.so built elsewhere, for a machine without Rust.
# `tests/run devices` leaves one in target/python, which serves Python 3.10 and later.
# It also needs target/export/current and target/export/python, which `tests/run export` leaves.
. tests/lib/export.sh
. tests/lib/extension.sh

python3 -c 'import cupy, pytest, torch; assert torch.cuda.is_available(), "PyTorch finds no GPU"' ||
    die "the gpu suite needs an NVIDIA GPU, and a python3 with CUDA builds of PyTorch and CuPy, and pytest"

if [ -n "${DLPACK_GPU_MODULE:-}" ]; then
    [ -f "$DLPACK_GPU_MODULE/probe.so" ] || die "there is no probe.so in $DLPACK_GPU_MODULE"
    [ -d "$EXPORT/python/fixture" ] || die "there is no wrapper in $EXPORT/python"
    export PYTHONPATH=$DLPACK_GPU_MODULE${PYTHONPATH:+:$PYTHONPATH}
else
    PYO3_PYTHON=$(command -v python3) build_extension tests/python/extension/Cargo.toml probe probe
    build_fixture
    generate_wrapper python
fi
PYTHONPATH=$PYTHONPATH:$EXPORT/python with_library current python3 -m pytest --quiet tests/gpu
