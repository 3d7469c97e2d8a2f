# shellcheck shell=bash
# The examples of docs/export.md and its callers in docs/c.md and docs/rust.md, from an empty crate.
. tests/lib/export.sh
. tests/lib/docs.sh
need_c

project=$EXPORT/manual
rm -rf "$project"
new_crate "$project" geom 'lib = { path = "lib.rs", crate-type = ["cdylib"] }'
{
    doc_example docs/export.md rust
    echo "mod axes { $(doc_example docs/export.md rust 2) }"
    echo "mod dtypes { $(doc_example docs/export.md rust 3) }"
} >"$project/lib.rs"
cargo build --quiet --offline --manifest-path "$project/Cargo.toml"
built=$CARGO_TARGET_DIR/debug
dlpack_gen --library "$built/${LIBRARY/fixture/geom}" --lang c --out "$project" >/dev/null

flags=(-Wall -Wextra -pedantic -Werror "-I$project/c" "-L$built" "-Wl,-rpath,$built" -lgeom)
for number in 1 2; do
    doc_example docs/c.md cpp "$number" | c++ -x c++ -std=c++17 - "${flags[@]}" -o "$project/from-cpp"
    doc_example docs/c.md c "$number" | cc -x c -std=c99 - "${flags[@]}" -o "$project/from-c"
    diff <(doc_example docs/c.md text "$number") <("$project/from-cpp")
    diff <(doc_example docs/c.md text $((number + 2))) <("$project/from-c")
done

dlpack_gen --library "$built/${LIBRARY/fixture/geom}" --lang rust --out "$project" >/dev/null
new_crate "$project/rust" geom_caller 'bin = [{ name = "geom_caller", path = "main.rs" }]'
doc_example docs/rust.md rust >"$project/rust/main.rs"
cargo rustc --quiet --offline --manifest-path "$project/rust/Cargo.toml" -- -D warnings -L "$built" -C "link-arg=-Wl,-rpath,$built"
diff <(doc_example docs/rust.md text) <("$built/geom_caller")
