# shellcheck shell=bash
# C libraries from Python, through wheels made from their interface files, which fit their headers.
. tests/lib/export.sh
. tests/lib/docs.sh
build_plain
need_libclang
need_bindings

work=$EXPORT/python-plain
rm -rf "$work"
bind() {
    local name=${1##*/}
    PYTHONPATH=$TOOLS/libclang dlpack_gen verify --deny warnings --interface "$1.toml" --header "$2" -I "$3"
    dlpack_gen pack --interface "$1.toml" --library "$EXPORT/plain/${LIBRARY/fixture/$name}" --lang python --out "$work"
}
bind examples/wav/wav examples/wav/wav.h bindings/c
bind tests/export/plain/edge tests/export/plain/edge.h bindings/c
bind tests/export/plain/holding tests/export/plain/holding.h bindings/c
bind tests/export/plain/kinds tests/export/plain/kinds.h bindings/c
bind examples/tvm-ffi/tvm_ffi "$TVM_FFI/include/tvm/ffi/c_api.h" "$TVM_FFI/include"
refusal=$(dlpack_gen pack --interface examples/wav/wav.toml --library "$EXPORT/plain/${LIBRARY/fixture/edge}" \
    --lang python --out "$work" 2>&1) && die "packed a library that lacks the interface's functions"
grep -q 'does not export .wav_meter_free' <<<"$refusal"

# The environment without apache-tvm-ffi, whose package has the name of our wrapper.
unset VIRTUAL_ENV
need_python
python -m pip install --quiet --no-index --target "$work/site" "$work"/*.whl
wrappers=("$work"/site/{wav,edge,holding,kinds,tvm_ffi}/__init__.py)
ruff format --quiet --check --isolated --target-version py310 "${wrappers[@]}"
ruff check --quiet --isolated --target-version py310 "${wrappers[@]}"
mypy --strict --no-error-summary --python-version 3.10 "${wrappers[@]}"

export PYTHONPATH=$work/site:$BINDINGS/python
with_library plain python -m pytest --quiet -W error tests/export/python/test_{holding,kinds,plain,pointers}.py
doc_example docs/python-ctypes.md python 2 | with_library plain python -W error - |
    diff <(doc_example docs/python-ctypes.md text 2) -

# Our wrapper comes before apache-tvm-ffi on the path.
need_frameworks
with_library plain python -m pytest --quiet tests/export/python/test_plain_autograd.py
