# shellcheck shell=bash
# Installs and uses every package outside the checkout, as a user would.
#
# Each part gets $WORK, an empty folder; $BINDINGS, made by the installed program, which is on PATH;
# $REPOSITORY, the git URL of a copy of this tree; and $WHEEL, which pip built from that URL.
. tests/lib/tools.sh
. tests/lib/parts.sh

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
# Sharing the dependencies that are built already saves minutes, and hides no missing file.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$ROOT/target}

mkdir "$outside/repository"
project_files -true | tar -cT - | tar -xC "$outside/repository"
git -C "$outside/repository" init --quiet
git -C "$outside/repository" add .
git -C "$outside/repository" -c user.name=test -c user.email= commit --quiet --message copy
export REPOSITORY=file://$outside/repository

cargo package --quiet --allow-dirty --no-verify --package=dlpack-{convention,core,derive,gen}
for crate in dlpack-{convention,core,derive,gen}; do
    mkdir "$outside/$crate"
    tar -xzf "$CARGO_TARGET_DIR/package/$crate"-*.crate --strip-components 1 -C "$outside/$crate"
    for file in LICENSE README.md; do cmp "$file" "$outside/$crate/$file"; done
done
# The packaged crate stands in for the registry's, and only its entry in the lock file changes.
patch=(--config "patch.crates-io.dlpack-convention.path = '$outside/dlpack-convention'")
(cd "$outside/dlpack-gen" && cargo update --quiet --offline "${patch[@]}" dlpack-convention)
(cd "$outside" && with_program cargo install --quiet --debug --locked "${patch[@]}" --root from-crate --path dlpack-gen)

need_python
export MATURIN_PEP517_ARGS="--profile dev"
# This wheel's `new` names the checkout, as a release's names its commit.
DLPACK_GEN_ORIGIN=$ROOT with_program python -m pip wheel --quiet --no-cache-dir --wheel-dir "$outside/wheels" "git+$REPOSITORY"
WHEEL=$(echo "$outside"/wheels/dlpack_gen-*.whl)
export WHEEL
python -m pip install --quiet --no-index --target "$outside/from-git" "$WHEEL"

# Either program must generate what the repository's own does.
need_bindings
for root in "$outside"/from-{crate,git}; do
    (cd "$root" && bin/dlpack-gen | tail -n 1)
    diff -r -x __pycache__ "$BINDINGS" "$root/bindings"
done

export BINDINGS=$outside/from-crate/bindings PATH=$outside/from-crate/bin:$PATH
failed=0
for part in tests/install/*.sh; do
    WORK=$(mktemp -d "$outside/work.XXXX") run_parts "$part" || failed=1
done
[ "$failed" -eq 0 ]
