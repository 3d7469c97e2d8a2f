# shellcheck shell=bash
# The manual's way from an empty folder to a call from Python, and on through edits, pip and uv.
. tests/lib/tools.sh
. tests/lib/docs.sh
need_publishers
need_installers
need_python

page=$ROOT/docs/packages.md
uv=$TOOLS/installers/bin/uv
export UV_CACHE_DIR=$WORK/uv UV_SYSTEM_CERTS=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# The workspace's profile, so that its built dependencies serve here too.
mkdir "$WORK/.cargo"
sed -n '/^\[profile/,$p' Cargo.toml >"$WORK/.cargo/config.toml"
cd "$WORK" || exit

python -m venv venv
export VIRTUAL_ENV=$WORK/venv PATH=$WORK/venv/bin:$PATH
pip install --quiet --no-index "$WHEEL"

# quietly COMMAND...: shows its output only if it fails.
quietly() { "$@" >"$WORK/log" 2>&1 || die "'$*' failed: $(cat "$WORK/log")"; }

# evaluates EXPRESSION RESULT
evaluates() {
    local printed
    printed=$(python -c "import geom, numpy as np; print($1)")
    [ "$printed" = "$2" ] || die "expected $1 to be $2, got $printed"
}

echo "three commands"
steps=$(doc_example "$page" sh 1)
[ "$steps" = "$(doc_example "$ROOT/README.md" sh 2)" ] || die "the README has other steps than the manual"
quietly bash -euc "$steps"
[ "$(tail -n 1 "$WORK/log")" = "${steps##*# }" ] || die "the three commands printed: $(cat "$WORK/log")"
cd geom || exit

echo "edits to Rust and to Python"
# set_answer NUMBER: the manual's library, and one more function.
set_answer() {
    doc_example "$ROOT/docs/export.md" rust >src/lib.rs
    echo "#[export] pub fn answer() -> u8 { $1 }" >>src/lib.rs
}
set_answer 1
doc_example "$page" toml 1 >dlpack-gen.toml
mkdir -p python/geom
echo 'WORD = "old"' >python/geom/extras.py
quietly dlpack-gen develop
echo 'WORD = "newer"' >python/geom/extras.py
evaluates 'geom.answer(), __import__("geom.extras").extras.WORD' "1 newer"

set_answer 2
doc_example "$page" python >python/geom/__init__.py
quietly dlpack-gen develop
evaluates 'geom._native.answer(), geom.Index().add_all(list(np.ones((2, 3), "f")))' "2 [0, 1]"
echo 'import geom; numbers: list[int] = geom.Index().add_all([])' >"$WORK/typed.py"
mypy --strict --no-error-summary --python-executable "$VIRTUAL_ENV/bin/python" "$WORK/typed.py"

echo "pip"
doc_example "$page" toml 2 | sed "s|ADDRESS|file://$WHEEL|" >pyproject.toml
set_answer 3
quietly pip install -e . -C profile=dev
echo 'LATE = 1' >>python/geom/__init__.py
evaluates 'geom._native.answer(), geom.LATE' "3 1"
set_answer 4
quietly pip install . -C profile=dev
echo 'LATE = 2' >>python/geom/__init__.py
evaluates 'geom._native.answer(), geom.LATE' "4 1"
mypy --strict --no-error-summary --python-executable "$VIRTUAL_ENV/bin/python" --package geom

echo "uv, and the publishing page"
doc_example "$ROOT/docs/publishing.md" toml >"$WORK/keys"
sed -i "/^description/r $WORK/keys" Cargo.toml
echo "The terms" >LICENSE
set_answer 5
quietly "$uv" build -C profile=dev
[[ $(grep "^warning" "$WORK/log") == "warning: pyproject.toml names a file"*"URL" ]] ||
    die "expected a warning of the back end's address alone, got: $(cat "$WORK/log")"
"$TOOLS/publishers/bin/twine" --no-color check --strict dist/acme_geom-0.1.0{.tar.gz,-*.whl}
quietly pip install --force-reinstall --no-deps dist/*.whl
evaluates 'geom._native.answer(), geom.LATE' "5 2"

echo "an environment that has no pip, and is not active"
quietly "$uv" venv --python "$VIRTUAL_ENV/bin/python"
quietly env -u VIRTUAL_ENV -u CONDA_PREFIX PATH="$PATH:${uv%/*}" dlpack-gen develop
PATH=$PWD/.venv/bin:$PATH evaluates 'geom._native.answer()' 5

echo "pack"
printf '\n[build]\nprofile = "dev"\n' >>dlpack-gen.toml
quietly bash -euc "$(doc_example "$page" sh 2)"
grep -q "^wrote dist/acme_geom-0.1.0-py3-none-manylinux" "$WORK/log" || die "pack printed: $(cat "$WORK/log")"
