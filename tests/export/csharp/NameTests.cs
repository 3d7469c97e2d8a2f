using System;
using DLPack;
using static Check;
using Point = Acme.Records.Point;
using Tokenizer = Acme.Math.Tokenizer;

#pragma warning disable CS0612, CS0618

/// <summary>The two libraries of awkward.rs.</summary>
static class NameTests
{
    public static void AClassNamedLikeItsCrateKeepsItsName()
    {
        using var tokenizer = new Tokenizer();
        Equal(3, tokenizer.Count);
        Equal(4, tokenizer.NativeReader()[0].Count);
        Equal(1, tokenizer.Encode());
        Equal(3u, Tokenizer.Encode_(tokenizer));
        Equal(Tokenizer.Mode.Mode, tokenizer.Mode_);
    }

    public static void SoDoesARecord()
    {
        using var point = Point.Echo(new Point(NativeResources: new float[1], Options_: new(1, [2, 3])));
        Equal((Point.Mode.Equals, -3, nuint.MaxValue), (point.Mode_, point.Point_, (nuint)point.Clone__!.Value));
        Equal((Point.Mode.Equals, -4, "\""), (point.ToString_, point.Deconstruct_, point.Class));
        Items([2, 3], point.Options_.Sizes);
    }

    public static void ConstantsKeepTheirValues()
    {
        Equal("\u2028\u0085\uffff\0{}\r\\u0041", Point.NativeCells);
        Equal((nuint.MaxValue, nint.MinValue, float.NaN), (Point.Most, Point.Least, Point.Dispose_));
    }

    public static void TheLastExceptionOfACallbackComesBeforeTheError()
    {
        var error = Throws<Point.Error.Width>(() => Point.Both(() => { }, it => it));
        Equal((TensorErrorKind.Failed, "no"), (error.Kind, error.Message));
        Equal((4, 1L), ((int)error.Width_, (long)error.Options.Far));
        Throws<FormatException>(() => Point.Both(() => { }, _ => throw new FormatException()));
        Throws<TimeoutException>(() =>
            Point.Both(() => throw new TimeoutException(), _ => throw new FormatException()));
        Refused(TensorErrorKind.InvalidValue, "the result: expected 0 to", () => Point.Both(() => { }, _ => -1));
    }

    public static void AViewOfSeveralDtypesIsOpenedByItsOwn()
    {
        int seen = 0;
        Point.Visit(new[] { 5, 6 }, view => seen = view.As<int>()[1]);
        Equal(6, seen);
        Refused(TensorErrorKind.Mismatch, "got int32[1]", () => Point.Visit(new int[1], view => view.As<float>()));
    }
}
