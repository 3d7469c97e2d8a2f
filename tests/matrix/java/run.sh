# shellcheck shell=bash
. tests/lib/tools.sh
. tests/lib/managed.sh

classes=$ROOT/target/matrix/java
fresh_folder "$classes"
java_build "$classes" "$BINDINGS"/java/dlpack/*.java tests/languages/java/{Check,LayoutCase,Library}.java \
    tests/matrix/java/*.java
java_run "$classes" Driver
