[assembly: System.Reflection.AssemblyVersion("1.99.0.0")]
[assembly: System.Reflection.AssemblyFileVersion("1.99.0.0")]

namespace DLPack;

public static class Later
{
    public static string Name => "later";
}
