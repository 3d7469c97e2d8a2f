# shellcheck shell=bash
# Follows each example's README, from its crate or its C library through packages to a program in each language.
. tests/lib/tools.sh
. tests/lib/docs.sh
. tests/lib/dotnet.sh
. tests/lib/parts.sh
need_python
need_c
need_cmake
need_dotnet
need_java
need_libclang
export DOTNET_TieredCompilation=0 MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false
export JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

diff <(doc_example README.md rust 2) examples/geom/src/lib.rs || die "the README's library is not the example's"

# The wheels are installed into an environment of their own.
python -m venv "$WORK/venv"
export VIRTUAL_ENV=$WORK/venv PATH=$WORK/venv/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1
nuget_feed "$WORK"

# enter EXAMPLE: goes to a copy of it, where a crate is built without optimisation to save time.
enter() {
    mkdir "$WORK/$1"
    # New file times make cargo build it, since other tests leave libraries of the same names.
    (cd "$ROOT/examples/$1" && project_files -true | tar -cT -) | tar -xmC "$WORK/$1"
    cd "$WORK/$1" || exit
    [ -f Cargo.toml ] || return 0
    sed -i "s|\"../../dlpack-core\"|\"$ROOT/dlpack-core\"|" Cargo.toml
    printf 'format = 1\nbuild.profile = "dev"\n' >dlpack-gen.toml
}

# prints BLOCK [TIMES]: that block of the README's steps must end with the README's output.
prints() {
    local expected printed
    expected=$(for _ in $(seq "${2:-1}"); do doc_example README.md text; done)
    printed=$(bash -euc "$(doc_example README.md sh "$1")")
    [[ $printed == *"$expected" ]] || die "block $1 of ${PWD##*/} printed: $printed"
}

enter metatensor
PYTHONPATH=$TOOLS/libclang bash -euc "$(doc_example README.md sh 1)"
for block in 2 3 4; do prints $block; done
mypy --strict --no-error-summary --python-executable "$VIRTUAL_ENV/bin/python" callers/main.py

for example in neighbours tokenizer geom; do
    enter $example
    for block in 1 2 3; do prints $block; done
    mypy --strict --no-error-summary --python-executable "$VIRTUAL_ENV/bin/python" callers/main.py
done
prints 4 2
