using System;
using System.ComponentModel;
using System.Linq;
using System.Reflection;
using DLPack;
using static Check;
using static Fixture;

/// <summary>What only C# does with counts, records, lists and callbacks.</summary>
static class CompoundTests
{
    public static void AnyIntegerIsACount()
    {
        (int signed, long wide, nuint native, byte small, uint unsigned) = (1, 2, 3, 4, 5);
        Items<nuint>(
            [1, 2, 3, 4, 5],
            [EchoUsize(signed), EchoUsize(wide), EchoUsize(native), EchoUsize(small), EchoUsize(unsigned)]);
        var options = new Options { LeafSize = signed };
        True(options.LeafSize == signed && (int)options.LeafSize == 1 && options == EchoOptionalOptions(options));
        const string words = "argument `items[1].leaf_size`: expected 0 to 18446744073709551615, got -1";
        Options negative = options with { LeafSize = -signed };
        Refused(TensorErrorKind.InvalidValue, words, () => ReverseOptions([options, negative]));
    }

    public static void ADefaultMayComeBeforeAFieldWithNone() =>
        True(new Sample(1, 2, Position: [], Span: (3, 4), Options: new()) is { IsSet: true, Limit: null });

    public static void NotesBecomeAttributes()
    {
        Equal("use \"twice\"", typeof(Fixture).GetMethod("Outdated")!.GetCustomAttribute<ObsoleteAttribute>()?.Message);
        var browsable = typeof(Fixture).GetMethod(nameof(Unlisted))!.GetCustomAttribute<EditorBrowsableAttribute>();
        Equal(EditorBrowsableState.Never, browsable?.State);
    }

    public static void ALongListArrivesWhole()
    {
        string[] words = [.. Enumerable.Range(0, 100_000).Select(it => $"é{it}")];
        Equal(string.Join("|", words), JoinTexts(words));
        Equal(49_995_000, Apart(() => TotalOf(Counters(10_000))));
        Collect();
    }

    public static void ALentViewIsChecked()
    {
        using var columns = Tensor.FromBuffer(new float[] { 1, 9, 2, 9 }, [2], [2]);
        (float[]? copy, Tensor? kept) = (null, null);
        EulerStep(columns, (state, change) =>
        {
            (copy, kept) = (state.ToArray(), state.ToTensor());
            change.AsSpan().Fill(10);
        });
        Items([1, 2], copy!);
        Items([1, 2], kept!.ToArray<float>());
        Items([11, 12], columns.ToArray<float>());
        Refused(TensorErrorKind.ReadOnly, "float32[2]", () => EulerStep(columns, (state, _) => state[0] = 1));
        Refused(TensorErrorKind.NotContiguous, "[2]", () => EulerStep(columns, (state, _) => state.AsReadOnlySpan()));
        Throws<ArgumentOutOfRangeException>(() => EulerStep(columns, (_, change) => change[2] = 1));
    }

    public static void ARefusedResultOfACallbackHasItsPlace()
    {
        const string words = "the callback `choose`: `result[1].label`: expected text, got null";
        Refused(TensorErrorKind.Malformed, words, () => ChooseOptions(_ => [new(), new(Label: null!)]));
    }

    public static void AnyExceptionStaysOutOfTheLibrary()
    {
        True(Swallow(() => throw new FormatException(new string('é', 1000))).EndsWith(": " + new string('é', 255)));
        Throws<Speechless>(() => Repeat(1, _ => throw new Speechless()));
    }

    public static void AListHoldsItsTensorsForTheCall()
    {
        int releases = 0;
        Tensor first = Tensor.FromBuffer(new[] { 1f, 2 }, release: () => releases++);
        Tensor Item(int index)
        {
            if (index == 1)
            {
                first.Dispose();
                Equal(0, releases);
            }

            return index == 0 ? first : new float[1];
        }

        using Tensor sums = SumBatches(new LazyList<Tensor>(2, Item));
        Items([3, 0], sums.ToArray<float>());
        Equal(1, releases);
    }

    sealed class Speechless : Exception
    {
        public override string Message => throw new InvalidOperationException();
    }
}
