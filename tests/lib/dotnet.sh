# shellcheck shell=bash
# Builds C# without a network. Source tests/lib/tools.sh first.

# csharp_build OUTPUT.dll [--library|--standard] SOURCE...: compiles for .NET 8, with warnings as errors,
# so that `dotnet OUTPUT.dll` runs. It calls the compiler itself, which is far cheaper than MSBuild.
# --standard makes a library for .NET Standard 2.1. A SOURCE may also be a compiler option, such as
# -reference:OTHER.dll.
csharp_build() {
    local output=$1 target=exe version sdks packs assembly references=()
    shift
    need_dotnet
    read -r version sdks < <(dotnet --list-sdks | grep '^8\.' | tail -n 1 | tr -d '[]')
    packs=("$sdks"/../packs/Microsoft.NETCore.App.Ref/8.*/ref/net8.0)
    if [ "${1:-}" = --library ]; then
        target=library
        shift
    elif [ "${1:-}" = --standard ]; then
        target=library packs=("$sdks"/../packs/NETStandard.Library.Ref/2.1.*/ref/netstandard2.1)
        set -- -define:NETSTANDARD "${@:2}"
    fi
    for assembly in "${packs[0]}"/*.dll; do references+=("-reference:$assembly"); done

    mkdir -p "$(dirname "$output")"
    DOTNET_gcServer=0 DOTNET_TieredCompilation=0 dotnet "$sdks/$version/Roslyn/bincore/csc.dll" \
        -nologo -noconfig -nostdlib -langversion:12 -nullable:enable -unsafe -optimize \
        -warn:9999 -warnaserror "-target:$target" "-out:$output" "${references[@]}" "$@" || return
    if [ $target = exe ]; then
        echo '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}}}' \
            >"${output%.dll}.runtimeconfig.json"
    fi
}

# csharp_wrapper_build OUTPUT.dll HELPERS.dll SOURCE...: the same with docs and the SDK's analyzers.
csharp_wrapper_build() {
    local sdk analyzers
    sdk=$(dotnet --list-sdks | awk -F '[][ ]+' '/^8\./ { found = $2 "/" $1 } END { print found }')
    analyzers=$sdk/Sdks/Microsoft.NET.Sdk/analyzers
    csharp_build "$1" --library -checked "-reference:$2" "-doc:${1%.dll}.xml" \
        "-analyzer:$analyzers/Microsoft.CodeAnalysis."{,CSharp.}NetAnalyzers.dll \
        "-analyzerconfig:$analyzers/build/config/analysislevel_8_recommended.globalconfig" \
        "${@:3}" -nowarn:CA1016 # MSBuild would add the version that this asks for.
}

# nuget_feed FOLDER: makes FOLDER/feed the only source of packages for the projects below FOLDER,
# and keeps what they restore out of the user's cache.
nuget_feed() {
    mkdir -p "$1/feed"
    cat >"$1/nuget.config" <<'XML'
<configuration>
  <config>
    <add key="globalPackagesFolder" value="packages" />
  </config>
  <packageSources>
    <clear />
    <add key="local" value="feed" />
  </packageSources>
</configuration>
XML
}
