# shellcheck shell=bash
# The fixture's cases from C#, and the forms of argument that only C# has.
. tests/lib/export.sh
. tests/lib/dotnet.sh
need_dotnet
generate_wrapper csharp
out=$EXPORT/csharp-runner

# Three assemblies, as with packages, so that each can use only what is public in the others.
csharp_build "$out/DLPack.dll" --library -checked "$EXPORT"/csharp/*.cs
csharp_wrapper_build "$out/Fixture.dll" "$out/DLPack.dll" "$EXPORT"/csharp/Fixture/*.cs
dotnet format whitespace "$EXPORT/csharp/Fixture" --folder --verify-no-changes
csharp_build "$out/Runner.dll" "-reference:$out/"{DLPack,Fixture}.dll \
    tests/languages/csharp/{Careless,Check,TestRunner}.cs tests/export/csharp/*.cs

# Optimized code forgets a reference after its last use, which is what exposes an early finalizer.
export DOTNET_TieredCompilation=0
{
    with_library current dotnet "$out/Runner.dll" cases
    with_library changed dotnet "$out/Runner.dll" stale
    # Garbage that waits for a large first generation to fill would look like growth.
    DOTNET_GCgen0size=400000 with_library current dotnet "$out/Runner.dll" growth
    dotnet "$out/Runner.dll" missing
} >"$out/cases.tsv"
compare_cases csharp "$out/cases.tsv"
with_library current dotnet "$out/Runner.dll" forms
