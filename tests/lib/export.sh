# shellcheck shell=bash
# What the scripts in tests/export share.
. tests/lib/tools.sh

EXPORT=$ROOT/target/export
LIBRARY=libfixture.so
[ "$(uname)" != Darwin ] || LIBRARY=libfixture.dylib

# Leaves the fixture in $EXPORT/current, and one with other signatures in $EXPORT/changed.
build_fixture() {
    local built=${CARGO_TARGET_DIR:-target}/${CARGO_BUILD_TARGET:-}/debug/$LIBRARY
    mkdir -p "$EXPORT/current" "$EXPORT/changed"
    cargo build --quiet --package fixture --features changed
    cp "$built" "$EXPORT/changed/"
    cargo build --quiet --package fixture
    cp "$built" "$EXPORT/current/"
}

# Leaves in $EXPORT/plain the libraries of the interface files: ours, and libtvm_ffi.
# $TVM_FFI is the folder of the last one's wheel.
build_plain() {
    local source
    need_c
    need_frameworks
    TVM_FFI=$(python -c 'import importlib.util as it; print(it.find_spec("tvm_ffi").submodule_search_locations[0])')
    mkdir -p "$EXPORT/plain"
    cp "$TVM_FFI/lib/${LIBRARY/fixture/tvm_ffi}" "$EXPORT/plain"
    for source in examples/wav/wav tests/export/plain/{edge,holding,kinds}; do
        cc -std=c11 -Wall -Wextra -pedantic -Werror -pthread -shared -fPIC -Ibindings/c "$source.c" \
            -o "$EXPORT/plain/${LIBRARY/fixture/${source##*/}}"
    done
}

# generate_wrapper LANGUAGE: writes it afresh to $EXPORT/LANGUAGE.
generate_wrapper() {
    [ -f "$EXPORT/current/$LIBRARY" ] || build_fixture
    rm -rf "${EXPORT:?}/$1"
    dlpack_gen --library "$EXPORT/current/$LIBRARY" --lang "$1" --out "$EXPORT" >/dev/null
}

# generate_renamed LANGUAGE: adds the wrapper of a library `gamma`, whose types have awkward names.
generate_renamed() {
    local work=$EXPORT/renamed
    mkdir -p "$work"
    descriptions_in "$EXPORT/current/$LIBRARY" |
        sed '/"kind":"class".*"Token"/ { p; s/Token/String/g; }' |
        sed 's/fixture/gamma/g; s/Counter/Error/g; s/Token/Tensor/g; s/Awkward/Object/g; s/Keyword/EOF/g; s/Rounding/Option/g' >"$work/lines"
    tests/export/link-descriptions "$work/lines" "$work"
    dlpack_gen --library "$work"/*.dll --lang "$1" --out "$EXPORT" >/dev/null
}

# descriptions_in LIBRARY: prints each on a line.
descriptions_in() { LC_ALL=C tr '\0' '\n' <"$1" | LC_ALL=C grep -ao '{"format":3,.*'; }

# new_crate FOLDER NAME TARGET: a crate that uses dlpack-core, and shares the workspace's builds.
new_crate() {
    export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$ROOT/target}
    mkdir -p "$1"
    cp Cargo.lock "$1"
    cat >"$1/Cargo.toml" <<END
package = { name = "$2", edition = "2024" }
$3
dependencies.dlpack-core.path = "$ROOT/dlpack-core"
workspace = {}
$(sed -n '/^\[profile/,$p' Cargo.toml)
END
}

# with_library current|changed|made_up COMMAND...: runs it with that build on the loader's path.
with_library() {
    LD_LIBRARY_PATH=$EXPORT/$1 DYLD_LIBRARY_PATH=$EXPORT/$1 "${@:2}"
}

# compare_cases LANGUAGE FILE: fails unless the file has each of the language's cases, as expected.
compare_cases() {
    awk -v language="$1" -f tests/export/compare.awk tests/export/cases.tsv "$2"
}

# made_up LANGUAGE DRIVER: leaves in $MADE_UP the library of made-up signatures, its wrapper in the folder
# LANGUAGE, and in the folder DRIVER the program that tests/export/made_up/DRIVER.py writes.
MADE_UP=$EXPORT/made_up
made_up() {
    mkdir -p "$MADE_UP"
    (
        # The scripts run side by side, and the first builds it for all.
        flock 9
        python3 -B tests/export/made_up/write.py library "$MADE_UP/next"
        new_crate "$MADE_UP" made_up 'lib = { path = "lib.rs", crate-type = ["cdylib"] }'
        cmp -s "$MADE_UP"/{next/,}lib.rs || cp "$MADE_UP"/{next/,}lib.rs
        cargo build --quiet --manifest-path "$MADE_UP/Cargo.toml"
        cp -u "$CARGO_TARGET_DIR/${CARGO_BUILD_TARGET:-}/debug/${LIBRARY/fixture/made_up}" "$MADE_UP"
    ) 9>"$MADE_UP/lock"
    rm -rf "${MADE_UP:?}/$1" "${MADE_UP:?}/$2"
    dlpack_gen --library "$MADE_UP/${LIBRARY/fixture/made_up}" --lang "$1" --out "$MADE_UP" >/dev/null
    python3 -B tests/export/made_up/write.py "$2" "$MADE_UP/$2"
}
