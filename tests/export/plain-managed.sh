# shellcheck shell=bash
# Plain C libraries from C# and Java, through their interface files: ours, and libtvm_ffi.
# The argument `csharp` or `java` runs one language alone.
. tests/lib/export.sh
. tests/lib/dotnet.sh
. tests/lib/managed.sh
need_c
need_headers
out=$EXPORT/plain-managed
fresh_folder "$out"

for source in examples/wav/wav.c tests/export/plain/{edge,holding,kinds}.c tests/export/managed/{odd,corners}.c; do
    cc -std=c11 -Wall -Wextra -Wpedantic -Werror -shared -fPIC -pthread -I "$DLPACK_HEADERS/1.4" "$source" \
        -o "$out/lib$(basename "$source" .c).so"
done
cp "$TOOLS/dlpack-1.4/tvm_ffi/lib/libtvm_ffi.so" "$out"
# Two frames of two channels at 8,000 Hz: 0.5 and -0.25, then 0 and -0.75.
printf 'RIFF,\0\0\0WAVEfmt \20\0\0\0\1\0\2\0@\37\0\0\0}\0\0\4\0\20\0data\10\0\0\0\0@\0\340\0\0\0\240' >"$out/été.wav"

generate_wrappers() {
    local interface
    for interface in examples/{wav/wav,tvm-ffi/tvm_ffi}.toml tests/export/{plain/{edge,holding,kinds},managed/odd}.toml; do
        dlpack_gen --interface "$interface" --lang "$1" --out "$out" >/dev/null
    done
}

test_csharp() {
    need_dotnet
    generate_wrappers csharp
    dlpack_gen --interface tests/export/managed/corners.toml --lang csharp --out "$out" >/dev/null
    # The native libraries are beside the program, where .NET looks for them.
    csharp_build "$out/DLPack.dll" --library -checked "$out"/csharp/*.cs
    csharp_wrapper_build "$out/Wrappers.dll" "$out/DLPack.dll" "$out"/csharp/*/*.cs
    dotnet format whitespace "$out/csharp" --folder --verify-no-changes
    csharp_build "$out/Tests.dll" "-reference:$out/"{DLPack,Wrappers}.dll \
        tests/languages/csharp/{Careless,Check,TestRunner}.cs tests/export/csharp/AheadOfTimeTests.cs \
        tests/export/managed/*.cs
    DOTNET_TieredCompilation=0 SOUND=$out/été.wav dotnet "$out/Tests.dll"

    csharp_build "$out/DLPack.dll" --standard -checked "$out"/csharp/*.cs
    csharp_build "$out/Wrappers.dll" --standard -checked "-reference:$out/DLPack.dll" "$out"/csharp/*/*.cs
    DOTNET_TieredCompilation=0 dotnet "$out/Tests.dll" standard
}

test_java() {
    need_java
    generate_wrappers java
    cc -std=c11 -Wall -Wextra -Wpedantic -Werror -shared -fPIC -I "$DLPACK_HEADERS/1.4" tests/export/managed/jvm.c \
        -o "$out/libjvm_cases.so"
    dlpack_gen --interface tests/export/managed/jvm.toml --lang java --out "$out" >/dev/null
    java_build "$out/classes" -Xdoclint:all/protected -Xdoclint/package:-dlpack "$out"/java/*/*.java \
        tests/languages/java/{Check,Careless}.java tests/export/managed/*.java
    LC_ALL=C.UTF-8 SOUND=$out/été.wav java_run "$out/classes" "-Djava.library.path=$out" PlainTests
    # In a JVM of its own, because libtvm_ffi takes over SIGSEGV, which a busy JVM uses itself.
    java_run "$out/classes" "-Djava.library.path=$out" HoldingTests
    java_run "$out/classes" "-Djava.library.path=$out" KindsTests
}

case ${1:-both} in
    csharp) test_csharp ;;
    java) test_java ;;
    both)
        test_csharp
        test_java
        ;;
    *)
        echo "expected csharp or java, got $1" >&2
        exit 2
        ;;
esac
