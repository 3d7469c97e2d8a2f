# shellcheck shell=bash
# The Java tensor helpers, and the examples of their page.
. tests/lib/tools.sh
. tests/lib/docs.sh
. tests/lib/managed.sh
need_java
need_bindings
out=$ROOT/target/languages/java
fresh_folder "$out"
build_probe "$out"

java_build "$out/classes" -Xdoclint:all,-missing "$BINDINGS"/java/dlpack/*.java tests/languages/java/*.java
tests=(java_run "$out/classes" "-Dprobe=$out/libprobe.so" Main)
"${tests[@]}"
expect_output "deleted at exit" "${tests[@]}" return-while-exported
expect_output "deleted at exit" "${tests[@]}" exit-while-exported

generate_vendored java acme.tensors "$out/vendored"
if grep -rn '^public ' "$out/vendored"; then die "internal output has public types"; fi
doc_example docs/java.md java 3 | sed 's/^import dlpack\.\*;/package acme.tensors;/' >"$out/Example.java"
(cd "$out/vendored" && java_build classes @javac.args "$out/Example.java")
expect_output "$(doc_example docs/java.md text 3)" java_run "$out/vendored/classes" acme.tensors.Example
