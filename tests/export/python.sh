# shellcheck shell=bash
# The fixture's cases from Python, its linters, and each framework's arrays.
. tests/lib/export.sh
need_python
generate_wrapper python
export PYTHONPATH=$EXPORT/python

ruff format --quiet --check --isolated --target-version py310 "$EXPORT/python/fixture"
ruff check --quiet --isolated --target-version py310 "$EXPORT/python/fixture"
mypy --strict --no-error-summary --python-version 3.10 "$EXPORT"/python/{fixture,dlpack_ctypes}

made_up python python_driver
mypy --strict --no-error-summary "$MADE_UP/python/made_up"
PYTHONPATH=$MADE_UP/python with_library made_up python "$MADE_UP/python_driver/main.py"

need_c

# check_calls: all that needs only NumPy, with the `python` that is first on the PATH.
check_calls() {
    local runner=(python -W error tests/export/python/runner.py)
    python -VV
    {
        with_library current "${runner[@]}" cases
        with_library changed "${runner[@]}" stale
        with_library current "${runner[@]}" growth
        "${runner[@]}" missing
    } >"$EXPORT/python.tsv"
    compare_cases python "$EXPORT/python.tsv"
    with_library current python -m pytest --quiet -W error \
        tests/export/python/test_{calls,careless,compounds,process,references,results,runtime}.py
}

for need_interpreter in need_oldest_wheel_python need_newest_python need_free_threaded; do
    (
        "$need_interpreter"
        check_calls
    )
done

mkdir -p "$EXPORT/mocks"
cp "$EXPORT/current/$LIBRARY" "$EXPORT/mocks"
cc -std=c2x -shared -fPIC -pthread tests/devices/mock_cuda.c -o "$EXPORT/mocks/libcuda.so.1"
cc -Wall -Wextra -Werror -shared -fPIC tests/export/python/mock_hip.c -o "$EXPORT/mocks/libamdhip64.so"
with_library mocks python -m pytest --quiet -W error tests/export/python/test_devices.py

type_checker=$(command -v mypy)
need_frameworks
with_library current python -m pytest --quiet tests/export/python/test_{frameworks,framework_results}.py
MYPYPATH=$EXPORT/python "$type_checker" --strict --no-error-summary --python-executable "$(command -v python)" \
    tests/export/python/typed.py
