# shellcheck shell=bash
. tests/lib/tools.sh
. tests/lib/parts.sh
# PyO3's build script asks an interpreter for its version.
need_python
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$ROOT/target}
# Linting links nothing, so libFuzzer need not be compiled.
export CUSTOM_LIBFUZZER_PATH=$ROOT/target/libunused.a

clippy() { cargo clippy --quiet --locked "$@" -- -D warnings; }

rustfmt --check --edition 2024 bindings/rust/dlpack.rs
cargo fmt --all --check
# Apart, as in the other suites, so that their built macros serve here too.
clippy --package dlpack-gen --all-targets --all-features
clippy --workspace --exclude dlpack-gen --all-targets --all-features
clippy --package dlpack-core --no-default-features
for crate in dlpack-{convention,core,derive,gen}; do
    RUSTDOCFLAGS="-D warnings" cargo doc --quiet --locked --no-deps --all-features --package "$crate"
done

for manifest in $(project_files -path './*/Cargo.toml' | xargs grep -l '^\[workspace\]'); do
    echo "$manifest"
    cargo fmt --manifest-path "$manifest" --all --check
    clippy --manifest-path "$manifest" --all-targets --all-features
done
