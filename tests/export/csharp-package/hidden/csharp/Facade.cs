namespace Acme.Sound;

/// <summary>.NET Standard lacks <see cref="Half"/>.</summary>
public static class Facade
{
    /// <summary>The peak of the first channel.</summary>
    public static Half Peak(float[,] samples) => (Half)Wav.Level(samples, 0, Wav.Measure.Peak);
}
