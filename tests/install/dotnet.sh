# shellcheck shell=bash
# Packs the C# bindings, and runs the manual's example against the package from a local feed.
. tests/lib/tools.sh
. tests/lib/docs.sh
. tests/lib/dotnet.sh
. tests/lib/managed.sh
need_dotnet
# Builds this short gain nothing from compiling the SDK a second time.
export DOTNET_TieredCompilation=0
quiet=(--disable-build-servers --verbosity quiet -warnaserror)

nuget_feed "$WORK"
cp -R "$BINDINGS/csharp" "$WORK/library"
dotnet pack "$WORK/library" --output "$WORK/feed" "${quiet[@]}"

mkdir "$WORK/app"
doc_example docs/csharp.md csharp 3 >"$WORK/app/Program.cs"
cat >"$WORK/app/App.csproj" <<'XML'
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net8.0</TargetFramework>
    <AllowUnsafeBlocks>true</AllowUnsafeBlocks>
    <UseAppHost>false</UseAppHost>
  </PropertyGroup>
  <ItemGroup>
    <PackageReference Include="DLPack" Version="*" />
  </ItemGroup>
</Project>
XML
dotnet build "$WORK/app" --output "$WORK/built" "${quiet[@]}" -consoleLoggerParameters:NoSummary
expect_output "$(doc_example docs/csharp.md text 3)" dotnet "$WORK/built/App.dll"
test -f "$WORK"/packages/dlpack/*/lib/netstandard2.1/DLPack.dll
