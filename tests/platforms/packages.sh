# shellcheck shell=bash
# `pack --target` makes wheels for an old glibc and for other systems, with cargo-zigbuild.
. tests/lib/platforms.sh
. tests/lib/docs.sh
need_bindings
need_publishers
need_python
python=$(command -v python)
use_venv zig "$ROOT/tests/requirements/zig.txt" "$python" -m venv
need_cross_rust

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin"
cp "${generator[0]}" "$work/bin"
export PATH=$work/bin:$PATH
cd "$work" || exit
dlpack-gen new geom >/dev/null
cd geom || exit
printf '\n[build]\nprofile = "dev"\n' >>dlpack-gen.toml

bash -euc "$(doc_example "$ROOT/docs/packages.md" sh 3 | grep '^dlpack-gen')"
for machine in x86_64 aarch64; do
    tag=manylinux_2_17_$machine
    "$TOOLS/publishers/bin/auditwheel" show --json "dist/geom-0.1.0-py3-none-$tag.whl" | grep "\"overall_tag\": \"$tag\""
done
"$python" -m zipfile --extract dist/*_x86_64.whl site
PYTHONPATH=site "$python" -c "import geom, numpy as np; assert geom.lengths(np.float32([[0, 3, 4]])) == [5]"

# A CMake package for macOS is refused unless the library has the right name.
dlpack-gen pack --lang python,c --zig --target aarch64-apple-darwin
ls dist/*-macosx_*_0_arm64.whl dist/geom-0.1.0-macos-aarch64/lib/libgeom.dylib
