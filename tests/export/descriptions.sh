# shellcheck shell=bash
# The descriptions are read from any build for any system, and agree with the library's symbols.
. tests/lib/export.sh
need_python
generate_wrapper c

work=$EXPORT/descriptions
rm -rf "$work"
mkdir -p "$work"
dlpack_gen model --library "$EXPORT/current/$LIBRARY" >"$work/expected.json"

echo "the header declares each function that the library exports but Python's, and no other"
# Each class has a symbol that ends in `_0`, for `Display`. It is described only if the struct has that.
diff <(nm -g "$EXPORT/current/$LIBRARY" | sed -nE 's/.* T _?//p' | grep -vE '^dlpack_python_|_0$' | sort) \
    <(grep -oE 'dlpack_[a-z_]+_fixture[A-Za-z0-9_]*' "$EXPORT/c/fixture.h" | grep -v '_0$' | sort -u)

echo "a stripped build with LTO, and ELF, Mach-O and PE files of other systems"
cargo rustc --quiet --package fixture --config profile.dev.lto=true -- -C strip=symbols
cp "${CARGO_TARGET_DIR:-target}/debug/$LIBRARY" "$work/stripped.so"
descriptions_in "$work/stripped.so" >"$work/lines"
tests/export/link-descriptions "$work/lines" "$work"
for library in "$work"/*.{so,dylib,dll}; do
    dlpack_gen model --library "$library" | cmp - "$work/expected.json"
    head -c $(($(wc -c <"$library") * 3 / 4)) "$library" >"$work/cut"
    if dlpack_gen model --library "$work/cut" >"$work/said" 2>&1; then die "a part of $library is read"; fi
    grep -q "is cut short" "$work/said" || die "of a part of $library: $(cat "$work/said")"
done

echo "the Go plugin does not claim functions"
if PATH=$ROOT/examples/go-plugin:$PATH generate_wrapper go 2>"$work/said"; then die "it has wrapped them"; fi
grep -q "does not support functions" "$work/said"
