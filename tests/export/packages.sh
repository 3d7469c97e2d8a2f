# shellcheck shell=bash
# Wheels and CMake packages of two libraries install in empty projects, and need no library path.
. tests/lib/export.sh
. tests/lib/docs.sh
need_python
need_c
need_cmake
need_dotnet
need_publishers
[ -f "$EXPORT/current/$LIBRARY" ] || build_fixture

work=$EXPORT/packages
rm -rf "$work"
new_crate "$work/geom" geom 'lib = { path = "lib.rs", crate-type = ["cdylib"] }'
sed -i.old 's/edition =/version = "0.1.5", &/' "$work/geom/Cargo.toml"
doc_example docs/export.md rust >"$work/geom/lib.rs"
cargo build --quiet --offline --manifest-path "$work/geom/Cargo.toml"
for library in "$CARGO_TARGET_DIR/debug/${LIBRARY/fixture/geom}" "$EXPORT/current/$LIBRARY"; do
    dlpack_gen pack --library "$library" --lang python,c++ --out "$work/packed"
done

echo "wheels"
python -m venv --without-pip "$work/venv"
python -m pip --python "$work/venv" install --quiet --no-index "$work"/packed/*.whl
"$work/venv/bin/python" -I -W error tests/export/packages/two.py
site=$("$work/venv/bin/python" -c 'import site; print(site.getsitepackages()[0])')
doc_example docs/python-ctypes.md python >"$work/example.py"
PYTHONPATH=$site python -W error "$work/example.py" | diff <(doc_example docs/python-ctypes.md text) -
PYTHONPATH=$site mypy --strict --no-error-summary "$work/example.py"

echo "CMake packages, once they are moved"
mkdir "$work/an app"
mv "$work/packed" "$work/an app/dist"
cp tests/export/packages/two.c "$work/an app"
doc_example docs/c.md cpp >"$work/an app/main.cpp"
cat <(doc_example docs/c.md cmake) tests/export/packages/two.cmake >"$work/an app/CMakeLists.txt"
doc_example docs/c.md sh | (cd "$work/an app" && bash -e) >"$work/log" 2>&1 || die "$(cat "$work/log")"
tail -n 2 "$work/log" | diff <(doc_example docs/c.md text 1) -
"$work/an app/build/two"

echo "crates, settings, other systems, and what is refused"
mkdir "$work/systems"
descriptions_in "$EXPORT/current/$LIBRARY" >"$work/lines"
tests/export/link-descriptions "$work/lines" "$work/systems"
PROGRAM=$CARGO_TARGET_DIR/debug/dlpack-gen EXPORT=$EXPORT LIBRARY=$LIBRARY \
    python -m pytest --quiet tests/export/packages
