# shellcheck shell=bash
# Two libraries with a common dependency in one program, and names that the C library has.
. tests/lib/export.sh
need_c

work=$EXPORT/symbols
sources=$ROOT/tests/export/symbols
rm -rf "$work"

# library_crate NAME LINES: it is optimised, since that may merge an inner function with an exported one.
library_crate() {
    new_crate "$work/$1" "$1" "lib = { path = '$sources/$1.rs', crate-type = ['cdylib'] }
$2"
    cargo build --quiet --offline --manifest-path "$work/$1/Cargo.toml" \
        --config "profile.dev.package.$1.opt-level=3" --config profile.dev.package.shelf.opt-level=3
    cp "$CARGO_TARGET_DIR/debug/${LIBRARY/fixture/$1}" "$work"
    dlpack_gen pack --library "$work/${LIBRARY/fixture/$1}" --lang c --out "$work/packed" >/dev/null
    dlpack_gen --library "$work/${LIBRARY/fixture/$1}" --lang rust --out "$work" >/dev/null
}

new_crate "$work/shelf" shelf "lib.path = '$sources/shelf.rs'"
library_crate clock "dependencies.shelf.path = '../shelf'"
library_crate aligned "dependencies.gen = { package = 'shelf', path = '../shelf', optional = true }
features.default = ['dep:gen']"

echo "no symbol can replace another library's"
foreign=$(nm -g "$work/${LIBRARY/fixture/clock}" | grep -E ' [TDRS] ' | grep -vE ' _?dlpack_' || true)
[ -z "$foreign" ] || die "expected each symbol to start with dlpack_, got: $foreign"

echo "C and C++, with each library first"
flags=(-Wall -Wextra -pedantic -Wshadow -Wconversion -Werror)
for folder in "$work"/packed/*; do flags+=("-I$folder/include"); done
cc -std=c11 "${flags[@]}" -c "$sources/main.c" -o "$work/c.o"
c++ -std=c++17 "${flags[@]}" -c "$sources/main.cpp" -o "$work/cpp.o"
for object in c cpp; do
    for order in "clock aligned" "aligned clock"; do
        c++ "$work/$object.o" "-L$work" "-l${order% *}" "-l${order#* }" -o "$work/program"
        with_library symbols "$work/program"
    done
done

echo "a stale function releases the tensors in a list"
cc -std=c99 "${flags[@]}" "$sources/stale.c" -o "$work/stale"
"$work/stale"

echo "Rust"
new_crate "$work/rust" two_libraries 'bin = [{ name = "two_libraries", path = "main.rs" }]'
cp "$sources/main.rs" "$work/rust"
cargo rustc --quiet --offline --manifest-path "$work/rust/Cargo.toml" -- -L "$work"
with_library symbols "$CARGO_TARGET_DIR/debug/two_libraries"

echo "a library named as a standard header or a POSIX function is"
descriptions_in "$work/${LIBRARY/fixture/clock}" | sed 's/clock/signal/g' >"$work/lines"
tests/export/link-descriptions "$work/lines" "$work"
dlpack_gen --library "$work"/*.dll --lang c --out "$work" >/dev/null
printf '%s\n' '#include <signal.h>' '#include <signal.hpp>' 'int main() { signal(SIGINT, SIG_IGN); signal_::gettime(); }' |
    c++ -x c++ -std=c++17 -fsyntax-only "-I$work/c" -
