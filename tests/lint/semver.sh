# shellcheck shell=bash
# The crates keep their released API, as far as cargo-semver-checks can tell.
. tests/lib/tools.sh
. tests/lib/release.sh
need_release
need_python
need_semver_checks
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$ROOT/target}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive --prefix=released/ "$RELEASE" | tar -x -C "$work"
# Under the same version, cargo would take its builds of the crates for today's.
sed -i 's/^version = "[0-9.]*/&+released/' "$work/released/Cargo.toml"

# describe FOLDER CRATE OUTPUT. Left to itself, the tool would build every dependency twice more.
describe() {
    local json=$CARGO_TARGET_DIR/doc/${2//-/_}.json
    # Cargo skips rustdoc if it finds the crate's HTML from an earlier run.
    rm -rf "$json" "${json%.json}"
    RUSTDOC=$ROOT/tests/lint/rustdoc-json cargo rustdoc --quiet --lib --all-features \
        --manifest-path "$1/Cargo.toml" --package "$2"
    mv "$json" "$3"
}

compare() { cargo semver-checks --release-type minor --baseline-rustdoc "$1" --current-rustdoc "$2"; }

for crate in dlpack-gen dlpack-core; do
    describe "$work/released" "$crate" "$work/released.json"
    describe . "$crate" "$work/current.json"
    compare "$work/released.json" "$work/current.json"
done

# The runtime has gained items since, so the other way round must be a break.
compare "$work/current.json" "$work/released.json" >"$work/log" 2>&1 || true
grep -q "inherent_method_missing" "$work/log" || die "cargo-semver-checks missed a removed method: $(cat "$work/log")"
