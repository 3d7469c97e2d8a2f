# shellcheck shell=bash
# The fixture's cases from Python, its linters, and each framework's arrays.
. tests/lib/export.sh
need_python
generate_wrapper python
export PYTHONPATH=$EXPORT/python

ruff format --quiet --check --isolated --target-version py310 "$EXPORT/python/fixture"
ruff check --quiet --isolated --target-version py310 "$EXPORT/python/fixture"
mypy --strict --no-error-summary --python-version 3.10 "$EXPORT"/python/{fixture,dlpack_ctypes}

runner=(python -W error tests/export/python/runner.py)
{
    with_library current "${runner[@]}" cases
    with_library changed "${runner[@]}" stale
    with_library current "${runner[@]}" growth
    "${runner[@]}" missing
} >"$EXPORT/python.tsv"
compare_cases python "$EXPORT/python.tsv"
with_library current python -m pytest --quiet -W error tests/export/python/test_{calls,careless,runtime}.py

need_c
mkdir -p "$EXPORT/mocks"
cp "$EXPORT/current/$LIBRARY" "$EXPORT/mocks"
cc -std=c2x -shared -fPIC -pthread tests/devices/mock_cuda.c -o "$EXPORT/mocks/libcuda.so.1"
cc -Wall -Wextra -Werror -shared -fPIC tests/export/python/mock_hip.c -o "$EXPORT/mocks/libamdhip64.so"
with_library mocks python -m pytest --quiet -W error tests/export/python/test_devices.py

need_frameworks
with_library current python -m pytest --quiet tests/export/python/test_frameworks.py
