using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using static Check;

/// <summary>
/// NativeAOT warns of each call to a method with one of three attributes: IL3050, IL2026 and IL3002. The SDK does not
/// come with its analyzer, so this looks for those calls itself.
/// </summary>
static class AheadOfTimeTests
{
    static readonly Type[] Demands =
    [
        typeof(RequiresDynamicCodeAttribute),
        typeof(RequiresUnreferencedCodeAttribute),
        typeof(RequiresAssemblyFilesAttribute),
    ];

    public static void NothingNeedsCodeAtRunTime()
    {
        AssemblyName[] used = typeof(AheadOfTimeTests).Assembly.GetReferencedAssemblies();
        var helpersAndWrappers = used.Where(it => !it.Name!.StartsWith("System.")).Select(Assembly.Load).ToList();
        Equal(2, helpersAndWrappers.Count);
        Items([], helpersAndWrappers.SelectMany(DemandingCalls));
    }

    public static void SuchACallIsFound()
    {
        Equal(6, Array.CreateInstance(typeof(int), 2L, 3L).Length);
        True(DemandingCalls(typeof(AheadOfTimeTests).Assembly).Contains("CreateInstance"));
    }

    static List<string> DemandingCalls(Assembly assembly)
    {
        using var file = new PEReader(File.OpenRead(assembly.Location));
        MetadataReader metadata = file.GetMetadataReader();
        // A member of a generic type cannot be resolved without its type arguments.
        return metadata.MemberReferences
            .Where(it => metadata.GetMemberReference(it).Parent.Kind == HandleKind.TypeReference)
            .Select(it => assembly.ManifestModule.ResolveMember(MetadataTokens.GetToken(it))!)
            .Where(member => Demands.Any(demand => member.IsDefined(demand)))
            .Select(member => member.Name)
            .ToList();
    }
}
