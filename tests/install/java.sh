# shellcheck shell=bash
# Builds the jar with the manual's commands, and runs its example on the class and module paths.
. tests/lib/tools.sh
. tests/lib/docs.sh
. tests/lib/managed.sh
need_java
export JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

mkdir "$WORK/bindings"
cp -R "$BINDINGS/java" "$WORK/bindings"
doc_example docs/java.md java 3 >"$WORK/Example.java"
commands=$(doc_example docs/java.md sh 2)
expected=$(doc_example docs/java.md text 3)

cd "$WORK" || exit
expect_output "$expected" bash -euc "$commands"
# Renamed, so that only the manifest can name the module.
mv dlpack.jar renamed.jar
expect_output "$expected" java --module-path renamed.jar --add-modules dlpack \
    --enable-native-access=dlpack Example.java
