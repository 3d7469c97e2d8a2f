using System;
using System.Linq;
using System.Reflection;
using System.Runtime.Loader;
using DLPack;
using static Check;

/// <summary>The helpers inside a plugin, whose load context its host unloads.</summary>
static unsafe class UnloadingTests
{
    public static void APluginUnloadsOnceItsExportsAreDeleted()
    {
        (WeakReference context, nint export) = Apart(() =>
        {
            var plugin = new AssemblyLoadContext("plugin", isCollectible: true);
            plugin.LoadFromAssemblyPath(typeof(Tensor).Assembly.Location);
            MethodInfo work = plugin.LoadFromAssemblyPath(typeof(UnloadingTests).Assembly.Location)
                .GetType(nameof(UnloadingTests))!
                .GetMethod(nameof(Work), BindingFlags.NonPublic | BindingFlags.Static)!;
            var result = (nint)work.Invoke(null, null)!;
            plugin.Unload();
            return (new WeakReference(plugin, trackResurrection: true), result);
        });
        True(Survives(context));
        using (Tensor tensor = Tensor.FromRaw((DLManagedTensorVersioned*)export))
        {
            Items([1, 2], tensor.ToArray<int>());
        }

        True(!Survives(context));
    }

    static nint Work()
    {
        using var source = Tensor.FromBuffer(new[] { 1, 2 });
        using var imported = Tensor.FromRaw(source.ToRaw());
        using TensorView<int> view = imported.View<int>();
        Equal(2, view.AsSpan()[1]);
        Equal(1, imported.View<int>()[0]);
        return (nint)source.ToRaw();
    }

    // Unloading takes several collections.
    static bool Survives(WeakReference context) => Enumerable.Range(0, 10).All(_ =>
    {
        Collect();
        return context.IsAlive;
    });
}
