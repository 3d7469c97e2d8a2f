#nullable enable

using System;

namespace DLPack;

public partial struct DLDataType
{
    /// <summary>The bits in all lanes of one element.</summary>
    internal readonly int Width => Bits * Lanes;

    /// <summary>That of one lane, or of one part of a complex number. Odd widths, such as 24 bits, have none.</summary>
    internal readonly int Alignment => Math.Clamp((Bits & -Bits) / (Code == Complex64.Code ? 16 : 8), 1, IntPtr.Size);

    /// <summary>The dtype of a number type, <c>Half</c>, <c>Complex</c> or <see cref="bool"/>.</summary>
    /// <exception cref="TensorException">No dtype stands for <typeparamref name="T"/>.</exception>
    public static DLDataType Of<T>() where T : unmanaged => TensorElement.Of<T>();

    /// <summary>Reads a name such as <c>float32</c> or <c>float32x4</c>.</summary>
    /// <exception cref="FormatException">The text names no dtype.</exception>
    public static DLDataType Parse(string text) => TryParse(text, out DLDataType dtype)
        ? dtype
        : throw new FormatException($"expected a dtype such as float32 or float32x4, got \"{text}\"");

    /// <summary>Like <see cref="Parse"/>, but gives false where that throws.</summary>
    public static bool TryParse(string? text, out DLDataType dtype)
    {
        foreach ((string name, DLDataType scalar) in Scalars)
        {
            int lanes = 1;
            if (text is not null && text.StartsWith(name, StringComparison.Ordinal)
                && (text.Length == name.Length
                    || (text[name.Length] == 'x' && TensorText.TryParseNumber(text.AsSpan(name.Length + 1), out lanes)))
                && lanes is >= 1 and <= ushort.MaxValue)
            {
                dtype = scalar with { Lanes = (ushort)lanes };
                return true;
            }
        }

        dtype = default;
        return false;
    }

    /// <summary>As in <c>float32</c> or <c>float32x4</c>; without a name, <c>dtype(code, bits, lanes)</c>.</summary>
    public override readonly string ToString()
    {
        foreach ((string name, DLDataType scalar) in Scalars)
        {
            if (scalar.Code == Code && scalar.Bits == Bits && Lanes != 0)
            {
                return Lanes == 1 ? name : $"{name}x{Lanes}";
            }
        }

        return $"dtype({Code:D}, {Bits}, {Lanes})";
    }
}
