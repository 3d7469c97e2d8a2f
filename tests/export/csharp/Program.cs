using System;
using System.Text;
using static Fixture;
using static Report;

// Runs the cases of cases.tsv from C#.
Console.OutputEncoding = new UTF8Encoding(false);
switch (args[0])
{
    case "cases":
        ValueCases.Run();
        TensorCases.Run();
        ObjectCases.Run();
        RecordCases.Run();
        ListCases.Run();
        ErrorCases.Run();
        CallbackCases.Run();
        Case("nothing_is_left", () => [Live()]);
        break;
    case "stale":
        Does("stale_signature", () => Twice(2));
        Does("stale_enum", () => EchoRounding(Rounding.Up));
        Does("stale_removed", () => Removed());
        Case("stale_others", () => [Greet("Ada")]);
        break;
    case "growth":
        Grow(15_000);
        long before = Environment.WorkingSet;
        Grow(130_000);
        Case("million_calls", () => [Environment.WorkingSet - before < 16 << 20]);
        break;
    case "made-up":
        MadeUpCalls.Run();
        break;
    case "missing":
        Does("missing_library", () => EchoU8(1));
        break;
    default:
        return TestRunner.Run("C# native forms");
}

return 0;

static void Grow(int rounds)
{
    var points = new float[2, 3];
    using var shelf = new Fixture.Shelf();
    for (int round = 0; round < rounds; round++)
    {
        Translate(points, 1);
        EchoText("some text that is long enough to show if it leaks");
        Ramp(4).Dispose();
        new Counter(0).Dispose();
        SplitLines(["some words that are long enough", "to show if they leak"]);
        Check.Throws<ShelfError.Width>(() => shelf.Put("lengthy"));
        Check.Throws<DLPack.TensorException>(() => Fail("x", 100));
    }
}
