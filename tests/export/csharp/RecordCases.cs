using System;
using DLPack;
using static Fixture;
using static Report;
using static TensorCases;

/// <summary>Records, tuples, arrays, blobs, paths, defaults and constants.</summary>
static class RecordCases
{
    public static void Run()
    {
        Case("record_defaults", () => [ShowOptions(new Options())]);
        Case("record_argument", () =>
            [ShowSample(new Sample(200, -0.5, false, [1, 2, 3], (-2, 1UL << 40), 0, new(3, Rounding.Up, "é", 1.5)))]);
        Case("record_result", () =>
        {
            var (tag, weight, isSet, position, span, limit, (leafSize, rounding, label, radius)) = MakeSample();
            return [tag, weight, isSet, position, span.Item1, span.Item2, limit, leafSize, rounding, label, radius];
        });
        Case("optional_record", () => [EchoOptionalOptions(new() { LeafSize = 2 })?.LeafSize, EchoOptionalOptions()]);
        Case("record_with_tensor", () =>
        {
            (Tensor ids, var labels) = Neighbours_(2);
            return [ids, labels];
        });
        Case("record_goes_back", () =>
        {
            using Neighbours two = Neighbours_(2), none = Neighbours_(0);
            return [ShowNeighbours(two), ShowNeighbours(none)];
        });
        Case("record_with_objects", () =>
        {
            Bundle bundle = Bundle_(4, true);
            return [bundle.Counter.Value(), bundle.Spare?.Value(), Live(), LiveAfter(bundle.Dispose)];
        });
        After("record_with_views", V, v =>
        {
            using var transfer = new Transfer(Part(v, 0, 2), Part(v, 2, 4), new Counter(2));
            Transfer_(transfer);
        });
        After("overlap_in_record", V, v => Transfer_(new(Part(v, 0, 2), Part(v, 1, 3))));
        Does("wrong_field", () => ShowNeighbours(new(new float[1], [])));
        Does("null_record", () => ShowOptions(null!));

        Case("tuples_and_arrays", () => [ShowPair((1, "a"), [2, -3], (4, 5)), ShowPair((1, "a"), [2, -3])]);
        Does("short_array", () => ShowPair((1, "a"), [2]));
        Case("blob", () => [ReverseBlob([1, 0, 255]), ReverseBlob([]).Length]);
        Case("path", () => [JoinPath("données", "a.bin")]);
        Case("defaults", () => [WithDefaults(true), WithDefaults(false, count: 2)]);
        Case("constants", () => [
            MostNeighbours, UsualRounding, Tenth == 0.1f, Highest == ulong.MaxValue,
            Greeting == "\"naïve\" \\ 🦀\n"]);
#pragma warning disable CS0618
        Case("deprecated_and_hidden", () => [Outdated(), Unlisted()]);
#pragma warning restore CS0618
    }
}
