# shellcheck shell=bash
# The fixture's cases from C#, the made-up signatures, and the names and forms that only C# has.
. tests/lib/export.sh
. tests/lib/dotnet.sh
. tests/lib/managed.sh
need_dotnet
generate_wrapper csharp
made_up csharp csharp_driver
out=$EXPORT/csharp-runner
fresh_folder "$out"
cp "$MADE_UP/${LIBRARY/fixture/made_up}" "$out"
cp -R "$MADE_UP/csharp/MadeUp" "$EXPORT/csharp"

# awkward CRATE NAMESPACE: adds a library whose wrapper alone is in that namespace.
awkward() {
    local library=${LIBRARY/fixture/$1}
    new_crate "$out/$1" "$1" 'lib = { path = "lib.rs", crate-type = ["cdylib"] }'
    # A new copy is always built, so an example of the same name cannot leave its library in its place.
    cp tests/export/csharp/awkward.rs "$out/$1/lib.rs"
    cargo build --quiet --manifest-path "$out/$1/Cargo.toml"
    cp "$CARGO_TARGET_DIR/debug/$library" "$out"
    echo "format = 1
output = [{ lang = 'csharp', dir = 'wrapper', settings.namespace = '$2' }]" >"$out/$1/dlpack-gen.toml"
    "$CARGO_TARGET_DIR/debug/dlpack-gen" --config "$out/$1/dlpack-gen.toml" --library "$out/$library" >/dev/null
    cp -R "$out/$1"/wrapper/*/ "$EXPORT/csharp/$1"
}
awkward tokenizer Acme.Math
awkward point Acme.Records

# Three assemblies, as with packages, so that each can use only what is public in the others.
csharp_build "$out/DLPack.dll" --library -checked "$EXPORT"/csharp/*.cs
csharp_wrapper_build "$out/Fixture.dll" "$out/DLPack.dll" "$EXPORT"/csharp/*/*.cs
dotnet format whitespace "$EXPORT/csharp" --folder --verify-no-changes --include Fixture/ point/
csharp_build "$out/Runner.dll" "-reference:$out/"{DLPack,Fixture}.dll \
    tests/languages/csharp/{Careless,Check,TestRunner}.cs tests/export/csharp/*.cs "$MADE_UP"/csharp_driver/*.cs

# Optimized code forgets a reference after its last use, which is what exposes an early finalizer.
export DOTNET_TieredCompilation=0
run_cases() {
    with_library current dotnet "$out/Runner.dll" cases
    with_library changed dotnet "$out/Runner.dll" stale
    dotnet "$out/Runner.dll" missing
}
# Garbage that waits for a large first generation to fill would look like growth.
DOTNET_GCgen0size=400000 with_library current dotnet "$out/Runner.dll" growth >"$out/growth.tsv"
run_cases | cat - "$out/growth.tsv" >"$out/cases.tsv"
compare_cases csharp "$out/cases.tsv"
expect_output passed dotnet "$out/Runner.dll" made-up
with_library current dotnet "$out/Runner.dll" forms

echo "the same cases, with the helpers and the wrappers built for .NET Standard"
csharp_build "$out/DLPack.dll" --standard -checked "$EXPORT"/csharp/*.cs
csharp_build "$out/Fixture.dll" --standard -checked "-reference:$out/DLPack.dll" "$EXPORT"/csharp/*/*.cs
run_cases | cat - "$out/growth.tsv" >"$out/cases.tsv"
compare_cases csharp "$out/cases.tsv"
expect_output passed dotnet "$out/Runner.dll" made-up
