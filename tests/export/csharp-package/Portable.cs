using DLPack;

/// <summary>It is compiled for .NET Standard, and runs on either build of the packages.</summary>
public static class Portable
{
    public static unsafe string Run()
    {
        using Tensor points = new float[,] { { 1, 2, 3 }, { 4, 5, 6 } };
        DLManagedTensorVersioned* export = points.ToRaw();
        export->Deleter(export);
        using var index = new Geom.Index();
        index.AddAll([[0, 0]]);
        using Geom.Found found = index.Search(new float[2], new Geom.Options { Count = 1 }, _ => true);
        return $"{points.Shape[0]} {found.Labels[0]} {Geom.Loudness(points)}";
    }
}
