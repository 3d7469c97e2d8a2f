# shellcheck shell=bash
# Packed jars, from an empty folder: on the class path, through Maven, as modules, and shaded.
. tests/lib/export.sh
. tests/lib/docs.sh
. tests/lib/managed.sh
need_c
need_headers
need_maven
need_oldest_java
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

echo "a named package, for several systems"
tests=$ROOT/tests/export/java/package
mkdir ../named
cp -R "$tests"/{dlpack-gen.toml,sources} ../named
echo "Terms." >../named/terms.txt
# As some editors save it.
sed -i.old '1s/^/\xef\xbb\xbf/' ../named/sources/Sum.java
mv ../named/sources/Sum.java.old ../named/sources/optional/Sum.class
named=(dlpack-gen pack --lang java --config ../named/dlpack-gen.toml --library target/release/liboptional.so)
"${named[@]}" --library ../systems/aarch64-apple-darwin.dylib --library ../systems/x86_64-pc-windows-msvc.dll
python3 "$tests/check_central.py" dist
jars=(dist/{geom/geom/0.1.0/geom,com/acme/opt.ional/0.1.0/opt.ional}-0.1.0.jar)
jar --list --file "${jars[1]}" | grep /native/ | diff - <(
    printf 'optional/native/%s\n' "linux-$(uname -m)/liboptional.so" macos-aarch64/liboptional.dylib \
        windows-x86_64/optional.dll
)
# helpers_in FOLDER: the path of the helpers' jar.
helpers_in() { find "$1" -name 'dlpack-*.jar' ! -name '*-sources.jar' ! -name '*-javadoc.jar'; }
helpers=$(helpers_in dist/geom)
cmp "$helpers" "$(helpers_in dist/com)"
# Wrappers that were packed earlier use these, so no line may go. With a new one, raise REVISION.
jar --list --file "$helpers" | sed -n 's/^\(dlpack.Native.*\)\.class$/\1/p' | xargs javap -public -cp "$helpers" |
    awk '/^[a-z]/ { is_public = /^public/ } is_public && /^ *public/' | diff "$tests/wrapper-interface.txt" -

# refuses MESSAGE SED_SCRIPT: with that edit to the config, nothing is packed.
refuses() {
    sed "$2" "$tests/dlpack-gen.toml" >../named/dlpack-gen.toml
    "${named[@]}" --out refused 2>../refusal && die "expected a refusal: $1"
    grep -qF "$1" ../refusal || die "expected '$1', got $(cat ../refusal)"
    [ ! -e refused ] || die "a refusal left files"
}
refuses "such as \`com.acme:knn\`, found" 's/com.acme:/..:/'
refuses "such as \`org.acme:maths:1.2\`, found" "\$a dependencies = ['a:b']"
refuses "below acme/, found \`optional/more/Unit.java\`" "\$a settings.package = 'acme'"
touch ../named/sources/Path.java
refuses "comes twice" ""

echo "Maven"
cp "$tests/pom.xml" .
maven=(mvn --batch-mode --quiet --strict-checksums validate)
"${maven[@]}" -Dmaven.repo.local=resolved
echo 0000000000000000000000000000000000000000 >"$(helpers_in dist/com).sha1"
"${maven[@]}" -Dmaven.repo.local=damaged >../refusal 2>&1 && die "Maven accepted a wrong checksum"
grep -q "Checksum validation failed" ../refusal

echo "two libraries"
both="65565.0 metres [-56, -56]"
two=(-Djava.io.tmpdir=../extracted "$tests/Two.java")
expect_output "$both" java --enable-native-access=ALL-UNNAMED -cp "${jars[1]}:${jars[0]}" "${two[@]}"
mkdir lib
cp "${jars[0]}" "$helpers" lib
find resolved -name '*.jar' -exec cp {} lib ';'
"$OLDEST_JAVA/jlink" --module-path lib --add-modules geom,optional,jdk.compiler --output image
expect_output "$both" image/bin/java --enable-native-access=dlpack "${two[@]}"
rm -r image
# It fails unless the extracted files are gone.
rmdir ../extracted

echo "a C library, with other helpers"
cc -shared -fPIC -I "$DLPACK_HEADERS/1.4" "$ROOT/examples/wav/wav.c" -o libwav.so
wav=(dlpack-gen pack --lang java --library libwav.so --interface "$ROOT/examples/wav/wav.toml")
"${wav[@]}" --without tvm
jar=dist/wav/wav/1.0.0/wav-1.0.0.jar
other=$(helpers_in dist/wav)
[ "${other##*/}" != "${helpers##*/}" ] || die "two contents have one name"
expect_output 0.5 java --enable-native-access=dlpack --module-path "$helpers:$jar:$other" --add-modules wav \
    "$tests/Level.java"

echo "shaded, and with no temporary folder"
python3 "$tests/relocate.py" shaded.jar "$jar" "$other"
sed 's/import dlpack/import shaded/; s/import wav/import vaw/' "$tests/Level.java" >Level.java
expect_output 0.5 java --enable-native-access=ALL-UNNAMED -cp shaded.jar Level.java
expect_output 0.5 java --enable-native-access=ALL-UNNAMED -cp "$jar" -Djava.io.tmpdir=absent -Djava.library.path=. \
    "$tests/Level.java"

echo "helpers of its own, and a dependency"
mkdir more
echo 'module org.acme.wav { requires geom; requires jdk.management; exports org.acme.wav; exports org.acme.wav.tensors; }' >more/module-info.java
echo 'package org.acme.wav; class Rows extends geom.Index {}' >more/Rows.java
cat >own.toml <<'TOML'
format = 1
output = [{ lang = "java", namespace = "org.acme.wav.tensors" }]
package.java = { settings.package = "org.acme.wav", sources = "more", dependencies = ["geom:geom:0.1.0"] }
TOML
CLASSPATH=lib "${wav[@]}" --config own.toml --out own
CLASSPATH=lib TZ=Asia/Tokyo "${wav[@]}" --config own.toml --out again
diff -r own again
diff <(echo $'wav\ngeom') <(find own -name '*.pom' -exec sed -n 's/.*<artifactId>\(.*\)<.*/\1/p' {} +)
sed 's/import dlpack/import org.acme.wav.tensors/; s/import wav/import org.acme.wav/' "$tests/Level.java" >Level.java
expect_output 0.5 java --enable-native-access=org.acme.wav --add-modules org.acme.wav \
    --module-path lib:own/org/acme/wav/wav/1.0.0/wav-1.0.0.jar Level.java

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
java_build classes -Xdoclint:all/protected -Xdoclint/package:acme.optional -cp "$helpers" \
    internal/acme/*.java named/acme/optional/*.java
