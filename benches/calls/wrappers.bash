# shellcheck shell=bash
# What each language's script starts with. `run` sets $CALLS to the folder of the built library.
. tests/lib/tools.sh

# generate_wrapper LANGUAGE: writes it afresh to $CALLS/LANGUAGE.
generate_wrapper() {
    rm -rf "${CALLS:?}/$1"
    dlpack_gen --library "$CALLS/libtimed.so" --lang "$1" --out "$CALLS" >/dev/null
}
