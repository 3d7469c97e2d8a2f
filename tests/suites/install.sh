# shellcheck shell=bash
# Installs and uses every package outside the checkout, as a user would.
#
# Each part gets $WORK, an empty folder; $BINDINGS, made by the installed program, which is on PATH;
# and $REPOSITORY, the git URL of a copy of this tree.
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

cargo package --quiet --allow-dirty --no-verify --package dlpack-gen
mkdir "$outside/crate"
tar -xzf "$CARGO_TARGET_DIR"/package/dlpack-gen-*.crate --strip-components 1 -C "$outside/crate"

# install_from NAME ARGUMENT...: the program must generate what the repository has committed.
install_from() {
    local root=$outside/$1
    shift
    (cd "$outside" && with_program cargo install --quiet --debug --locked --root "$root" "$@")
    (cd "$root" && bin/dlpack-gen | tail -n 1)
    diff -r -x __pycache__ bindings "$root/bindings"
}
install_from from-crate --path "$outside/crate"
install_from from-git --git "$REPOSITORY" dlpack-gen

export BINDINGS=$outside/from-crate/bindings PATH=$outside/from-crate/bin:$PATH
failed=0
for part in tests/install/*.sh; do
    WORK=$(mktemp -d "$outside/work.XXXX") run_parts "$part" || failed=1
done
[ "$failed" -eq 0 ]
