# shellcheck shell=bash
. tests/lib/tools.sh
. tests/lib/parts.sh
need_python
need_shellcheck
need_tree_sitter
need_rattler
need_bindings

mapfile -t shell < <(project_files -name '*.sh' && scripts_for bash)
shellcheck --external-sources "${shell[@]}"

mapfile -t executables < <(scripts_for python3)
ruff format --check . "${executables[@]}" "$BINDINGS"/python/dlpack_ctypes/*.py
ruff check . "${executables[@]}" "$BINDINGS"/python/dlpack_ctypes/*.py

# Source alone is typed. The helpers' templates are checked where they are generated to, and
# examples' callers where their library is installed.
mypy --strict --python-version 3.10 "$BINDINGS/python/dlpack_ctypes"
mapfile -t modules < <(project_files -name '*.py' -o -name '*.pyi' | grep -Ev '^\./(bindings|templates)/|/tests/|/test_|/callers/')
for source in "${executables[@]}" "${modules[@]}"; do
    MYPYPATH=benches:$(dirname "$source") mypy --strict --no-error-summary "$source"
done
mypy --strict --no-error-summary tests/lint/layers/check.py
mypy --strict --no-error-summary --python-executable "$TOOLS/rattler/bin/python" tests/lib/conda_create.py
