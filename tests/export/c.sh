# shellcheck shell=bash
# The fixture's cases from C and C++, under the sanitizers.
. tests/lib/export.sh
need_c
generate_wrapper c
generate_renamed c

warnings=(-Wall -Wextra -pedantic -Werror "-I$EXPORT/c")
strict=(-Wconversion -Wsign-conversion -Wshadow -Wcast-qual -Wundef -Wformat=2 -fsyntax-only)
echo '#include <fixture.h>' | cc -x c -std=c99 "${warnings[@]}" "${strict[@]}" -
printf '#include "%s"\n' fixture.hpp gamma.hpp | c++ -x c++ -std=c++17 "${warnings[@]}" "${strict[@]}" -
if echo 'int main(void) { return fixture_outdated(0, 0); }' |
    cc -x c -include fixture.h "${warnings[@]}" -fsyntax-only - 2>"$EXPORT/c-warned"; then
    die "a deprecated function gives no warning"
fi
grep -q 'deprecated: use "twice"' "$EXPORT/c-warned"

# run_cases LANGUAGE COMPILER_COMMAND...
run_cases() {
    local runner=$EXPORT/$1-runner
    "${@:2}" "${warnings[@]}" -g -pthread -fsanitize=address,undefined -fno-sanitize-recover=all \
        "-L$EXPORT/current" -lfixture -o "$runner"
    {
        with_library current "$runner" cases
        with_library changed "$runner" stale
        # Memory that is held back to catch late uses would look like growth.
        ASAN_OPTIONS=quarantine_size_mb=1 with_library current "$runner" growth
    } >"$runner.tsv"
    compare_cases "$1" "$runner.tsv"
}

run_cases c cc -std=c99 tests/export/c/main.c
run_cases cpp c++ -std=c++17 tests/export/c/main.cpp

# run_made_up DRIVER FILE COMPILER_COMMAND...
run_made_up() {
    made_up c "$1"
    "${@:3}" "${warnings[@]}" "-I$MADE_UP/c" -fsanitize=address "$MADE_UP/$1/$2" "-L$MADE_UP" -lmade_up -o "$MADE_UP/$1/main"
    with_library made_up "$MADE_UP/$1/main"
}

run_made_up c_driver main.c cc -std=c99
run_made_up cpp_driver main.cpp c++ -std=c++17

# careless MODE FLAG...
careless() {
    c++ -std=c++17 "${warnings[@]}" "${@:2}" -pthread tests/export/c/careless.cpp "-L$EXPORT/current" -lfixture -o "$EXPORT/careless"
    with_library current "$EXPORT/careless" "$1"
}

careless threads -fsanitize=address
careless fork

# A call is what shows that a declaration has the function's real signature, and the runner holds
# a function's symbol, as text, only if it calls the function. These five files have every type.
items=$(sed -nE 's/^pub fn (r#)?([a-z0-9_]+).*/\2/p; s/^pub struct ([A-Za-z]+).*/\1(_.*)?/p' \
    tests/crates/fixture/src/{names,objects,streams,tensors,values}.rs | paste -sd '|' -)
symbols_in() { LC_ALL=C grep -aoE 'dlpack_(fn|close)_fixture_[A-Za-z0-9_]+' "$1" | grep -E "_fixture_($items)$" | sort -u; }
uncalled=$(comm -23 <(symbols_in "$EXPORT/c/fixture.h") <(symbols_in "$EXPORT/c-runner"))
[ "$uncalled" = dlpack_fn_fixture_removed ] || die "expected only fixture_removed to go uncalled from C, got: $uncalled"
