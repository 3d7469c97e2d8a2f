# shellcheck shell=bash
. tests/lib/tools.sh
. tests/lib/dotnet.sh
need_dotnet

driver=$ROOT/target/matrix/csharp/Driver.dll
csharp_build "$driver" "$BINDINGS"/csharp/*.cs tests/languages/csharp/{Check,LayoutCase}.cs tests/matrix/csharp/*.cs
DOTNET_TieredCompilation=0 dotnet "$driver"
