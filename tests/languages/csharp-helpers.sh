# shellcheck shell=bash
# The C# tensor helpers, and the examples of their page.
. tests/lib/tools.sh
. tests/lib/docs.sh
. tests/lib/dotnet.sh
. tests/lib/managed.sh
need_dotnet
need_bindings
out=$ROOT/target/languages/csharp
fresh_folder "$out"
build_probe "$out"

# With overflow checks, which a project that embeds the sources may have on.
csharp_build "$out/DLPack.dll" --library -checked "-doc:$out/DLPack.xml" "$BINDINGS"/csharp/*.cs
csharp_build "$out/Tests.dll" "-reference:$out/DLPack.dll" tests/languages/csharp/*.cs
# Optimized code forgets a reference after its last use, which is what exposes an early finalizer.
DOTNET_TieredCompilation=0 dotnet "$out/Tests.dll"
expect_output "deleted at exit" dotnet "$out/Tests.dll" return-while-exported
expect_output "deleted at exit" dotnet "$out/Tests.dll" exit-while-exported

generate_vendored csharp Acme.Tensors "$out/vendored"
# Only the ABI's namespace indents its types. An indented type in a helper is nested, and so hidden already.
public_type='public [a-z ]*\(class\|struct\|enum\) '
if grep -n "^$public_type" "$out"/vendored/*.cs || grep -n "^ *$public_type" "$out/vendored/DLPackAbi.cs"; then
    die "internal output has public types"
fi
doc_example docs/csharp.md csharp 3 | sed 's/^using DLPack;/using Acme.Tensors;/' >"$out/Example.cs"
csharp_build "$out/Example.dll" "$out/Example.cs" "$out"/vendored/*.cs
expect_output "$(doc_example docs/csharp.md text 3)" dotnet "$out/Example.dll"

dotnet format whitespace "$BINDINGS/csharp" --folder --verify-no-changes
