using DLPack;

static class Together
{
    public static unsafe void Run()
    {
        Console.WriteLine(Later.Name);
        Console.WriteLine(Portable.Run());

        // Packages with the usual helpers have one Tensor.
        using Tensor points = new float[,] { { 1, 2, 3 } };
        Geom.Translate(points, 1);
        Console.WriteLine(Wav.Level(points, 2, Wav.Measure.Peak));

        // One with helpers of its own writes to the same memory.
        using var same = Acme.Own.Tensor.FromRaw((Acme.Own.DLManagedTensorVersioned*)points.ToRaw());
        Acme.Own.Timed.Nudge(same, 7);
        Console.WriteLine(points.Get<float>([0, 0]));
    }
}
