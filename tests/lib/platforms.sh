# shellcheck shell=bash
# Builds for another platform, and runs the result. The scripts in tests/platforms share it.
. tests/lib/export.sh

# What a platform's script may set: its compilers, the command that runs its programs, and the
# dlpack-gen that reads its libraries.
c=(cc)
cxx=(c++)
# Not `env`: macOS takes DYLD_LIBRARY_PATH from a program of the system, and so from its children.
runner=(command)
generator=("${CARGO_TARGET_DIR:-$ROOT/target}/debug/dlpack-gen")
# A sed script for the expected results, where they depend on the width of a pointer.
narrow_cases=

# need_debian PACKAGE...: conda-forge has no Wine, so emulators and cross compilers are the system's.
need_debian() {
    local root=(env)
    have dpkg-query || die "this suite needs Debian or Ubuntu, for the packages $*"
    [ "$(dpkg-query --show --showformat '${Status}\n' "$@" 2>/dev/null | grep -c ' installed$')" -ne $# ] || return 0
    [ "$(id -u)" -eq 0 ] || root=(sudo)
    echo "installing $* with apt-get" >&2
    "${root[@]}" apt-get update -qq
    "${root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
}

# A Rust with the standard library for three more targets, and with its source for the rest.
need_cross_rust() {
    local packages=(rust rust-src rust-std-{x86_64-unknown-linux-gnu,aarch64-unknown-linux-gnu}
        rust-std-{x86_64-pc-windows-msvc,aarch64-apple-darwin})
    conda_install cross-rust --no-deps "${packages[@]/%/=1.94.0}"
    # Its package has the layout of an environment on Windows.
    ln -sf "$TOOLS/cross-rust/Library/lib/rustlib/x86_64-pc-windows-msvc" "$TOOLS/cross-rust/lib/rustlib/"
    # Building the standard library is an unstable feature of cargo.
    export PATH=$TOOLS/cross-rust/bin:$PATH CARGO_TARGET_DIR=$ROOT/target/platforms RUSTC_BOOTSTRAP=1
}

# use_target TRIPLE COMPILER_PREFIX RUNNER...: from here on, cargo builds for it and tests on it.
use_target() {
    local variable=CARGO_TARGET_${1^^}
    need_bindings
    need_cross_rust
    c=("$2-gcc") cxx=("$2-g++") runner=("${@:3}")
    export CARGO_BUILD_TARGET=$1 "${variable//-/_}_LINKER=${c[0]}" "${variable//-/_}_RUNNER=${runner[*]}"
    [ -d "$TOOLS/cross-rust/lib/rustlib/$1" ] || export CARGO_UNSTABLE_BUILD_STD=std
    EXPORT=$CARGO_TARGET_DIR/$1/export
}

test_runtime() { cargo test --quiet --locked --package dlpack-core --tests; }

# compile PROGRAM COMPILER_COMMAND...: MinGW would add the suffix anyway, and the others ignore it.
compile() {
    mkdir -p "$EXPORT"
    "${@:2}" -Wall -Wextra -pedantic -Werror -pthread -o "$EXPORT/$1.exe"
}

test_c_helpers() {
    compile helpers "${c[@]}" -std=c99 "-I$BINDINGS/c" tests/languages/c/main.c
    compile owner "${cxx[@]}" -std=c++17 "-I$BINDINGS/c" tests/languages/c/owner.cpp
    "${runner[@]}" "$EXPORT/helpers.exe"
    "${runner[@]}" "$EXPORT/owner.exe"
}

# call_fixture LANGUAGE COMPILER_COMMAND...
call_fixture() {
    local step
    compile "$1" "${@:2}" "-I$EXPORT/c" "-L$EXPORT/current" -lfixture
    for step in current:cases changed:stale current:growth; do
        # Windows looks for a library beside the program.
        cp "$EXPORT/$1.exe" "$EXPORT/${step%:*}/"
        with_library "${step%:*}" "${runner[@]}" "$EXPORT/${step%:*}/$1.exe" "${step#*:}"
    done | tr -d '\r' >"$EXPORT/$1.tsv"
    awk -v language="$1" -f tests/export/compare.awk <(sed "$narrow_cases" tests/export/cases.tsv) "$EXPORT/$1.tsv"
}

test_exported_library() {
    build_fixture
    "${generator[@]}" --library "$EXPORT/current/$LIBRARY" --lang c --out "$EXPORT" \
        --config tests/lib/defaults.toml >/dev/null
    call_fixture c "${c[@]}" -std=c99 tests/export/c/main.c
    call_fixture cpp "${cxx[@]}" -std=c++17 tests/export/c/main.cpp
}
