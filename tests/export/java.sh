# shellcheck shell=bash
# The fixture's cases from Java, and what only Java has: arrays, buffers, arenas and a collector.
. tests/lib/export.sh
. tests/lib/managed.sh
generate_wrapper java
made_up java java_driver

out=$EXPORT/java
java_build "$out/classes" -encoding UTF-8 -Xdoclint:all/protected -Xdoclint/package:fixture,made_up \
    "$out"/{dlpack,fixture}/*.java "$MADE_UP"/{java/made_up,java_driver}/*.java \
    tests/languages/java/{Check,Careless}.java tests/export/java/*.java
export LC_ALL=C.UTF-8
# A small heap that is resident from the start, so that it cannot look like growth.
run=(java_run "$out/classes" -Dstdout.encoding=UTF-8 -Xms24m -Xmx24m -XX:+AlwaysPreTouch)
{
    with_library current "${run[@]}" Runner cases
    with_library changed "${run[@]}" Runner stale
    with_library current "${run[@]}" Runner growth
    "${run[@]}" Runner missing
} >"$out/printed.tsv"
compare_cases java "$out/printed.tsv"
for tests in FormTests CarelessTests UnloadTests; do
    "${run[@]}" "-Djava.library.path=$EXPORT/current" "$tests"
done
expect_output passed with_library made_up "${run[@]}" MadeUpCalls
# A young generation so large that the JVM has no reason of its own to collect.
java_run "$out/classes" -Xmn256m "-Djava.library.path=$EXPORT/current" GrowthTests
