# shellcheck shell=bash
# The fixture's cases from Rust, through the wrapper of the built library.
. tests/lib/export.sh
generate_wrapper rust
generate_renamed rust
made_up rust rust_driver

# The runner cannot be a member of the workspace, since its wrapper is not there until now.
project=$EXPORT/rust
new_crate "$project" runner 'bin = [{ name = "runner", path = "main.rs" }]
dependencies.fastrand = "2"'
cp -r tests/export/rust/*.rs "$MADE_UP"/{rust/made_up,rust_driver/driver.rs} "$project"
rustfmt --check --edition 2024 "$project/main.rs"

flags=(--quiet --offline --manifest-path "$project/Cargo.toml")
cargo clippy "${flags[@]}" -- -D warnings
cargo rustc "${flags[@]}" -- -L "$EXPORT/current" -L "$MADE_UP" -C "link-arg=-Wl,-rpath,$MADE_UP"
runner=$CARGO_TARGET_DIR/debug/runner
{
    with_library current "$runner" cases
    with_library changed "$runner" stale
    with_library current "$runner" growth
} >"$project/runner.tsv"
compare_cases rust "$project/runner.tsv"
with_library current "$runner" careless
with_library current "$runner" made_up
