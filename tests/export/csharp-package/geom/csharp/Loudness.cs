using DLPack;

static partial class Geom
{
    /// <summary>It needs the package that this one depends on.</summary>
    public static double Loudness(Tensor samples) => Wav.Level(samples, 0, Wav.Measure.Peak);
}
