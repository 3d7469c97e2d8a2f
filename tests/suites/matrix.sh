# shellcheck shell=bash
# Exchanges tensors between the five languages and the frameworks, and prints the matrix.
# tests/matrix/peer.h has the contract. MATRIX_DRIVERS and MATRIX_PEERS pick a part of it.
# To add a language, write a driver to that contract, and name it here and in table.awk. A missing
# exchange fails, except that PyTorch has no negative strides and no read-only tensors to give.
. tests/lib/tools.sh
need_c
need_bindings

drivers=${MATRIX_DRIVERS:-c csharp java python}
peers=${MATRIX_PEERS:-c rust}
out=$ROOT/target/matrix
mkdir -p "$out"

export MATRIX_CASES=$out/cases.tsv MATRIX_PEER_C="" MATRIX_PEER_RUST=""
awk -F '\t' '!/^#/ && $11 == "ok" && $16 != "-" && $7 == 0' tests/cases/layouts.tsv >"$MATRIX_CASES"
if [[ " $peers " == *" c "* ]]; then
    MATRIX_PEER_C=$out/libpeer_c.so
    cc -std=c99 -Wall -Wextra -pedantic -Werror -g -shared -fPIC -pthread "-I$BINDINGS/c" \
        tests/matrix/c/peer.c -o "$MATRIX_PEER_C"
fi
if [[ " $peers " == *" rust "* ]]; then
    cargo build --quiet --package matrix-peer
    MATRIX_PEER_RUST=$ROOT/target/debug/libmatrix_peer.so
    [ "$(uname)" != Darwin ] || MATRIX_PEER_RUST=${MATRIX_PEER_RUST%.so}.dylib
fi

failed=0
pairs=""
: >"$out/cells.tsv"
for driver in $drivers; do
    started=$SECONDS
    bash -euo pipefail "tests/matrix/$driver/run.sh" >"$out/$driver.log" || failed=1
    grep -v $'^cell\t' "$out/$driver.log" || true
    grep $'^cell\t' "$out/$driver.log" >>"$out/cells.tsv" || true
    echo "--- $driver: $((SECONDS - started)) s"

    ours=$driver theirs=$peers
    [ "$driver" != c ] || ours=$peers
    [ "$driver" != python ] || theirs="$peers numpy torch"
    for one in $ours; do
        for other in $theirs; do pairs="$pairs $one,$other $other,$one"; done
    done
done

awk -F '\t' -v pairs="$pairs" -f tests/matrix/table.awk "$MATRIX_CASES" "$out/cells.tsv" || failed=1
exit "$failed"
