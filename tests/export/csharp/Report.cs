using System;
using System.Collections;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;
using DLPack;

/// <summary>Prints a case as tests/export/cases.tsv has it.</summary>
static class Report
{
    public static void Case(string name, Func<object?[]> run)
    {
        (string status, string text) = ("OK", "");
        try
        {
            text = string.Join(" ", run().Select(Show));
        }
        catch (Exception error) when (StatusOf(error) is string word)
        {
            (status, text) = (word, error.Message.Replace('\n', ' '));
        }

        Console.WriteLine($"{name}\t{status}\t{text}");
    }

    /// <summary>For a call that gives no value.</summary>
    public static void Does(string name, Action run) => Case(name, () =>
    {
        run();
        return ["done"];
    });

    /// <summary>For a call that changes an array.</summary>
    public static void After<T>(string name, T array, Action<T> change) => Case(name, () =>
    {
        change(array);
        return [array];
    });

    public static nuint LiveAfter(Action action)
    {
        action();
        return Fixture.Live();
    }

    /// <summary>A tensor is disposed of once it has been shown.</summary>
    public static string Show(object? value) => value switch
    {
        null => "none",
        bool truth => truth ? "true" : "false",
        Enum member => member.ToString("D"),
        string text => text,
        IEnumerable items => string.Join(" ", items.Cast<object>().Select(Show)),
        Tensor tensor => ShowAndDispose(tensor),
        _ => Convert.ToString(value, CultureInfo.InvariantCulture)!,
    };

    static string ShowAndDispose(Tensor tensor)
    {
        using (tensor)
        {
            Array elements = $"{tensor.Dtype}" switch
            {
                "int32" => tensor.ToArray<int>(),
                "int64" => tensor.ToArray<long>(),
                "uint64" => tensor.ToArray<ulong>(),
                _ => tensor.ToArray<float>(),
            };
            return $"{tensor}: {Show(elements)}".TrimEnd();
        }
    }

    static string? StatusOf(Exception error) => error switch
    {
        TensorException refusal => Regex.Replace($"{refusal.Kind}", "(?<=.)[A-Z]", "_$0").ToUpperInvariant(),
        ObjectDisposedException => "RELEASED",
        DllNotFoundException => "MISSING",
        _ => null,
    };
}
