# shellcheck shell=bash
# The examples in the released commit's README and manual, on today's code.
. tests/lib/tools.sh
. tests/lib/release.sh
need_release
need_c
need_cmake
need_dotnet
need_java
need_libclang
need_opencl
need_frameworks
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$ROOT/target}

# Outside the checkout, whose config the program would find.
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
export WORK
git archive --prefix=release/ "$RELEASE" | tar -x -C "$WORK"

mkdir "$WORK/bin"
with_program sh -c "cargo build --quiet --locked --package dlpack-gen && cp '$CARGO_TARGET_DIR/debug/dlpack-gen' '$WORK/bin'"
PATH=$WORK/bin:$PATH PYTHONPATH=$TOOLS/libclang python -m pytest --quiet -rx tests/released
