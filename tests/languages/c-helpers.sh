# shellcheck shell=bash
# The C and C++ helpers under the sanitizers, alone and after upstream's headers.
. tests/lib/tools.sh
. tests/lib/docs.sh
need_c
need_headers
need_bindings

out=target/c-helpers
mkdir -p "$out"
warnings=(-Wall -Wextra -pedantic -Werror "-I$BINDINGS/c")
c=(cc -x c -std=c99 "${warnings[@]}")
cxx=(c++ -x c++ -std=c++17 "${warnings[@]}")

# sanitized NAME COMPILER_COMMAND...
sanitized() {
    printf '%s: ' "$1"
    "${@:2}" -g -pthread -fsanitize=address,undefined -fno-sanitize-recover=all -o "$out/program"
    "$out/program"
}

sanitized "C99" "${c[@]}" tests/languages/c/main.c
sanitized "C++17" "${cxx[@]}" tests/languages/c/main.c
sanitized "C++ owner" "${cxx[@]}" tests/languages/c/owner.cpp
for version in 0.5 0.8 1.2; do
    first="-DFIRST_HEADER=\"$DLPACK_HEADERS/$version/dlpack/dlpack.h\""
    sanitized "C99 after $version" "${c[@]}" "$first" tests/languages/c/main.c
    "${cxx[@]}" "$first" -fsyntax-only tests/languages/c/owner.cpp
    # Only there is the device type an enum that cannot hold unknown values.
    [ "$version" != 0.5 ] || sanitized "C++17 after $version" "${cxx[@]}" "$first" tests/languages/c/main.c
done

# The optimizer has warnings of its own, and users have stricter flags.
"${c[@]}" -O2 -pthread tests/languages/c/main.c -o "$out/program"
printf 'C99 optimized: '
"$out/program"
strict=(-Wconversion -Wsign-conversion -Wshadow -Wcast-qual -Wundef -Wformat=2 -fsyntax-only)
for header in "$BINDINGS"/c/dlpack/{tensor.h,tensor/*.h}; do
    echo "#include \"$header\"" | "${c[@]}" "${strict[@]}" -
done
echo "#include <dlpack/path.hpp>" | "${cxx[@]}" "${strict[@]}" -

# has_dtype TYPE
has_dtype() {
    printf '#include <dlpack/tensor.h>\nint bits(void) { return DLPACK_DTYPE_OF(%s).bits; }\n' "$1" |
        "${c[@]}" -fsyntax-only - 2>/dev/null
}
has_dtype float || die "DLPACK_DTYPE_OF(float) does not compile"
for type in "float _Complex" "void*" DLDevice; do
    if has_dtype "$type"; then die "DLPACK_DTYPE_OF($type) compiles"; fi
done

doc_example docs/c.md c 3 | sanitized "C example" "${c[@]}" - | tee "$out/printed"
doc_example docs/c.md cpp 3 | sanitized "C++ example" "${cxx[@]}" - | tee -a "$out/printed"
diff <(for n in 5 6; do doc_example docs/c.md text "$n"; done) <(sed 's/^C+* example: //' "$out/printed")
