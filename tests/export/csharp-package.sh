# shellcheck shell=bash
# Packs two Rust libraries and a C one for NuGet, and calls them from an empty project: built, and published.
# shellcheck disable=SC2016 # Messages have backticks.
. tests/lib/export.sh
. tests/lib/docs.sh
. tests/lib/dotnet.sh
. tests/lib/managed.sh
need_c
need_headers
need_dotnet
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R tests/export/csharp-package/* "$work"
nuget_feed "$work"

# As an example, since scripts that run meanwhile build a library of the same name.
new_crate "$EXPORT/csharp-geom" geom 'example = [{ name = "geom", path = "lib.rs", crate-type = ["cdylib"] }]'
doc_example docs/export.md rust >"$EXPORT/csharp-geom/lib.rs"
cargo build --quiet --offline --examples --manifest-path "$EXPORT/csharp-geom/Cargo.toml"
cp "$CARGO_TARGET_DIR/debug/examples/libgeom.so" "$work"
cargo build --quiet --locked --manifest-path benches/calls/library/Cargo.toml --target-dir "$EXPORT/timed"
cc -shared -fPIC -I "$DLPACK_HEADERS/1.4" examples/wav/wav.c -o "$work/libwav.so"
with_program cargo build --quiet --package dlpack-gen
generator=$(realpath "$CARGO_TARGET_DIR/debug/dlpack-gen")

# A stand-in for another architecture: a copy whose ELF header names the other one.
cp "$work/libgeom.so" "$work/other.so"
if [ "$(uname -m)" = x86_64 ]; then machine='\xb7'; else machine='\x3e'; fi
printf %b "$machine" | dd of="$work/other.so" bs=1 seek=18 conv=notrunc status=none
doc_example docs/packages.md csharp >"$work/geom/csharp/Index.cs"

# Below this folder, `pack` too has no source of packages but the feed.
export TMPDIR=$work DOTNET_TieredCompilation=0
cd "$work" || exit
pack() { "$generator" pack --lang csharp "$@" >/dev/null 2>said || die "$(cat said)"; }
warns() { grep -qF "$1" said || die "expected $1, got: $(cat said)"; }
geom=(--config geom/dlpack-gen.toml --library libgeom.so --library other.so)
wav=(--library libwav.so --interface "$ROOT/examples/wav/wav.toml")

echo "a package that a later release has made: its helpers have a higher version, and one more type"
pack "${wav[@]}" --out feed
"$generator" --lang csharp --out bindings >/dev/null
csharp_build later/DLPack.dll --library bindings/csharp/*.cs Later.cs
python3 -B packages.py replace feed/Wav.*.nupkg lib/net8.0/DLPack.dll later/DLPack.dll

echo "every setting; the same bytes again, even without a vendor"
pack "${geom[@]}" --out feed
! grep -q warning said || die "$(cat said)"
pack "${geom[@]}" --out dist --without tvm
cmp {feed,dist}/Acme.Geom.*.nupkg

echo "helpers of its own, and internal ones"
pack --config own/dlpack-gen.toml --library "$EXPORT/timed/debug/libtimed.so" --out feed
warns 'nuget.org does not take `LicenseRef-Acme`'
warns 'only Markdown as a `readme`'
pack --config hidden/dlpack-gen.toml "${wav[@]}" --out hidden
warns '`notes.txt` among the C# `sources`'
python3 -B packages.py check

echo "what is refused"
refuses() {
    printf 'format = 1\n%s\n' "$1" >bad.toml
    local status=0
    "$generator" pack --lang csharp --config bad.toml "${wav[@]}" --out refused 2>said || status=$?
    if [ $status != 2 ] || [ -e refused ] || ! grep -qF "$2" said; then die "with $1: $(cat said)"; fi
}
refuses 'package.csharp.name = "Acme..Wav"' 'such as `Acme.Knn`'
refuses 'package.csharp.dependencies = ["Acme.Core"]' 'such as `Acme.Core 1.2.0`'
refuses 'package.csharp.settings.frameworks = "net48"' 'found `net48`'
refuses 'package.csharp.settings.namespace = "a b"' '`a b`'
refuses 'output = [{ lang = "csharp", visibility = "internal" }]' 'nothing public'
refuses 'package.csharp.sources = "hidden/csharp"' 'fails only for .NET Standard'

echo "a library for .NET Standard, run on those assemblies"
python3 -m zipfile -e feed/Acme.Geom.*.nupkg opened
python3 -m zipfile -e feed/Wav.*.nupkg opened
mv opened/lib/netstandard2.1 standard
cp libgeom.so libwav.so standard
csharp_build standard/Portable.dll --standard "-reference:standard/"{DLPack,Acme.Geom.Managed,Wav.Managed}.dll Portable.cs
csharp_build standard/Main.dll -reference:standard/Portable.dll PortableMain.cs
expect_output "2 row 0 4" dotnet standard/Main.dll

echo "the manual's examples, and that library, in one program"
{
    echo 'using DLPack;'
    for number in 1 2; do
        echo "{ $(doc_example "$ROOT/docs/csharp.md" csharp $number | grep -v '^using DLPack;') }"
    done
    echo 'Together.Run();'
} >app/Program.cs
expected=$(for number in 1 2; do doc_example "$ROOT/docs/csharp.md" text $number; done && cat app/expected.txt)
# Two packages have the newest helpers, in other bytes, as if two SDKs had built them.
printf '\0' >>later/DLPack.dll
python3 -B packages.py replace feed/Timed.*.nupkg lib/net8.0/DLPack.dll later/DLPack.dll
# The feed stands in for the public one, where a stranger has a later version of our name.
python3 -B packages.py stranger feed/Acme.Geom.99.0.0.nupkg
sed -i.old 's/"local"/"nuget.org"/' nuget.config
doc_example "$ROOT/docs/csharp.md" xml | sed 's/"Geom"/"Acme.Geom"/' >app/nuget.config
dotnet publish app --output published --disable-build-servers --verbosity quiet -warnaserror
rm -r packages feed
for folder in app/bin/Release/net8.0 published; do
    expect_output "$expected" dotnet "$folder/App.dll"
done
ls published/runtimes/linux-{x64,arm64}/native/libgeom.so >/dev/null
