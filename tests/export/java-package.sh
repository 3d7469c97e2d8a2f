# shellcheck shell=bash
# The jars of two libraries work in an empty folder, with no library path.
. tests/lib/export.sh
. tests/lib/docs.sh
. tests/lib/managed.sh
need_c
need_headers
need_java
export JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

work=$EXPORT/java-package
rm -rf "$work"
mkdir -p "$work/an app/target/release"
# build NAME: the crate whose source is on the standard input.
build() {
    new_crate "$work/$1" "$1" 'lib = { path = "lib.rs", crate-type = ["cdylib"] }'
    sed -i.old 's/edition =/version = "0.1.0", &/' "$work/$1/Cargo.toml"
    cat >"$work/$1/lib.rs"
    cargo build --quiet --offline --manifest-path "$work/$1/Cargo.toml"
    cp "$CARGO_TARGET_DIR/debug/lib$1.so" "$work/an app/target/release"
}
build geom < <(doc_example docs/export.md rust)
build optional <tests/export/java/package/optional.rs
with_program cargo build --quiet --package dlpack-gen
PATH=$(realpath "$CARGO_TARGET_DIR/debug"):$PATH

mkdir "$work/systems" "$work/extracted"
descriptions_in "$work/an app/target/release/liboptional.so" >"$work/lines"
tests/export/link-descriptions "$work/lines" "$work/systems"
doc_example docs/java.md java >"$work/an app/Main.java"
doc_example docs/java.md java 2 >"$work/an app/Search.java"
found=$(doc_example docs/java.md text 2)
commands=$(doc_example docs/java.md sh)
expected=$(doc_example docs/java.md text)
cd "$work/an app" || exit

echo "the manual"
bash -euc "$commands" | grep -v '^wrote ' | diff <(echo "$expected") -
expect_output "$found" java --enable-native-access=ALL-UNNAMED -cp dist/geom/geom/0.1.0/geom-0.1.0.jar Search.java

echo "several systems"
cp dist/dlpack/dlpack/*/dlpack-*[0-9].jar ../helpers.jar
dlpack-gen pack --lang java --out dist --library target/release/liboptional.so \
    --library ../systems/aarch64-apple-darwin.dylib --library ../systems/x86_64-pc-windows-msvc.dll >/dev/null
cmp dist/dlpack/dlpack/*/dlpack-*[0-9].jar ../helpers.jar
jars=(dist/{geom/geom/0.1.0/geom,optional/optional/0.1.0/optional}-0.1.0.jar)
jar --list --file "${jars[1]}" | grep /native/ | diff - <(
    printf 'optional/native/%s\n' "linux-$(uname -m)/liboptional.so" macos-aarch64/liboptional.dylib \
        windows-x86_64/optional.dll
)
# Each set of coordinates in a pom, its dependency's too, leads to a jar and a pom.
sed -n 's/.*<\(groupId\|artifactId\|version\)>\(.*\)<.*/\2/p' dist/*/*/*/*.pom | paste - - - >../coordinates
[ "$(wc -l <../coordinates)" -eq 5 ] || die "expected three artifacts and two dependencies"
while read -r group artifact version; do
    ls "dist/$group/$artifact/$version/$artifact-$version"{.jar,.pom,-sources.jar} >/dev/null
done <../coordinates

echo "two libraries"
two=(-Djava.io.tmpdir=../extracted "$ROOT/tests/export/java/package/Two.java")
expect_output "65565.0 [-56, -56]" java --enable-native-access=ALL-UNNAMED -cp "${jars[0]}:${jars[1]}" "${two[@]}"
expect_output "65565.0 [-56, -56]" java --enable-native-access=dlpack \
    --module-path "${jars[0]}:${jars[1]}:../helpers.jar" --add-modules geom,optional "${two[@]}"
# It fails unless the extracted files are gone.
rmdir ../extracted

echo "a C library"
cc -shared -fPIC -I "$DLPACK_HEADERS/1.4" "$ROOT/examples/wav/wav.c" -o libwav.so
dlpack-gen pack --lang java --out dist --library libwav.so --interface "$ROOT/examples/wav/wav.toml" >/dev/null
expect_output 0.5 java --enable-native-access=ALL-UNNAMED -cp dist/wav/wav/1.0.0/wav-1.0.0.jar \
    "$ROOT/tests/export/java/package/Level.java"

echo "vendored"
cat >dlpack-gen.toml <<'TOML'
format = 1
library = "target/release/liboptional.so"
output = [
    { lang = "java", dir = "internal", namespace = "acme", visibility = "internal" },
    { lang = "java", dir = "named", helpers = false, settings = { package = "acme.optional" } },
]
TOML
dlpack-gen >/dev/null
java_build classes -Xdoclint:all/protected -Xdoclint/package:acme.optional -cp ../helpers.jar \
    internal/acme/*.java named/acme/optional/*.java
