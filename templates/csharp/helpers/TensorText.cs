#nullable enable

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace DLPack;

/// <summary>Numbers in names and messages, the same in every culture.</summary>
internal static class TensorText
{
    /// <summary>Reads ASCII digits with no sign and no leading zero.</summary>
    public static bool TryParseNumber(ReadOnlySpan<char> text, out int number) =>
        int.TryParse(text, NumberStyles.None, CultureInfo.InvariantCulture, out number)
        && text.SequenceEqual(Number(number).AsSpan());

    public static string Number(long number) => number.ToString(CultureInfo.InvariantCulture);

    public static string List(IEnumerable<long> numbers) => List(numbers.Select(Number));

    public static string List(IEnumerable<string> items) => $"[{string.Join(", ", items)}]";
}
