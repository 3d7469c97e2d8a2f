using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using DLPack;
using static Check;
using static DLPack.TensorErrorKind;
using Box = Kinds.Box;
using Colour = Kinds.Colour;
using Point = Kinds.Point;

/// <summary>Structs, arrays, handles and callbacks of an interface file. See plain/kinds.h.</summary>
static unsafe class KindsTests
{
    public static void ABorrowedHandleHoldsItsParentAndIsNotReleased() => LeavesNothing(() =>
    {
        var parent = new Box(1);
        using Box child = parent.Child();
        parent.Dispose();
        Equal((2, 2L), (child.Value(), Kinds.Live()));
        Refused(InvalidValue, "argument `self`: expected a Box to give away, got a borrowed one", () => child.Finish());
    });

    public static void AGivenHandleIsClosedAndReleasedOnce() => LeavesNothing(() =>
    {
        using var box = new Box(3);
        Equal(3, box.Finish());
        Closed("argument `self`: expected an open Box, got a closed one", () => box.Value());
        Closed("closed one", () => box.Finish());
    });

    public static void AHandleThatIsInUseCannotBeGiven() => LeavesNothing(() =>
    {
        var box = new Box(3);
        using (Box view = box.View())
        {
            Refused(InvalidValue, "another object uses", () => box.Finish());
            Refused(InvalidValue, "argument `inner`", () => view.Adopt(view, false));
        }

        Refused(InvalidValue, "argument `boxes[1]`", () => Kinds.MergeBoxes([box, box], false));
        Equal(3, box.Finish());
    });

    public static void WhatAGivenHandleHeldStaysHeld() => LeavesNothing(() =>
    {
        var first = new Box(5);
        var second = new Box(7);
        using Box wrapper = Kinds.Wrap(first.View()), adopter = new(1);
        adopter.Adopt(second.View(), false);
        first.Dispose();
        second.Dispose();
        Collect();
        Equal((5, 8), (wrapper.Value(), adopter.Value()));
    });

    public static void AHandleThatIsGivenOnSuccessStaysAfterAFailure() => LeavesNothing(() =>
    {
        using Box outer = new(1), inner = new(2);
        Refused(Failed, "it was refused", () => outer.Adopt(inner, true));
        Equal(2, inner.Value());
        outer.Adopt(inner, false);
        Closed("closed", () => inner.Value());
        Equal(3, outer.Value());
    });

    public static void AMessageComesFromTheHandleAndAResultHasItsOwnRelease() => LeavesNothing(() =>
    {
        using Box box = Kinds.Special(4);
        Refused(Failed, "the box is full", box.Fill);
        Equal(4, box.Value());
    });

    public static void ListsOfHandlesAreLentOrGiven() => LeavesNothing(() =>
    {
        Box[] boxes = [new(1), new(2)];
        Equal((3, 0), (Kinds.SumBoxes(boxes), Kinds.SumBoxes([])));
        Refused(Failed, "refused", () => Kinds.MergeBoxes(boxes, true));
        Refused(Malformed, "argument `boxes[2]`: expected an object", () => Kinds.MergeBoxes([.. boxes, null!], false));
        Equal(3, Kinds.MergeBoxes(boxes, false));
        Closed("argument `boxes[0]`", () => Kinds.SumBoxes(boxes));
    });

    public static void ReturnedHandlesEachHoldTheArguments() => LeavesNothing(() =>
    {
        var parent = new Box(10);
        Refused(Malformed, "item 1 of the result: expected a value, got null", () => Kinds.MakeBoxes(parent, 4, 1));
        Equal(1, Kinds.Live());
        IReadOnlyList<Box> boxes = Kinds.MakeBoxes(parent, 3, -1);
        using Box last = boxes[2];
        NativeResources.Dispose((parent, boxes[0], boxes[1]));
        Equal((12, 2L), (last.Value(), Kinds.Live()));
    });

    public static void HandlesMayBeIntegersOrHaveNoRelease() => LeavesNothing(() =>
    {
        using Kinds.Slot first = new(4), second = new(5);
        Equal((4, 9), (first.Value(), Kinds.SumSlots([first, second])));
        Refused(Failed, "refused", () => _ = new Kinds.Slot(-1));
        using var pipe = new Kinds.Pipe(6);
        using var array = new Kinds.Array();
        Kinds.TheWorld().Dispose();
        Equal((6, 4L, 42), (pipe.Value(), array.Length(), Kinds.TheWorld().Value()));
    });

    public static void FinalizersReleaseEveryKindOfHandle()
    {
        Equal(9, Apart(() =>
        {
            var parent = new Box(1);
            object[] all =
            [
                parent.Child(), Kinds.Wrap(parent.View()), Kinds.Special(1), new Kinds.Slot(1), new Kinds.Pipe(1),
                new Kinds.Params { LentBox = parent }, Kinds.FillGiven(parent, false), Kinds.TheWorld(),
            ];
            long live = Kinds.Live();
            GC.KeepAlive(all);
            return live;
        }));
        Collect();
        Equal(0, Kinds.Live());
    }

    public static void StructsGoByValueAndByPointer() => LeavesNothing(() =>
    {
        var point = new Point(1, 2);
        Equal((new Point(2, 2.5), new Point(2, 2.5)), (Kinds.Step(point), Kinds.StepInPlace(point)));
        Equal((7.0, -1.0), (Kinds.PointSum(point with { X = 5 }), Kinds.PointSum()));
        Equal((new Point(3, 4.5), null), (Kinds.Home(true), Kinds.Home(false)));
        Equal(new Point(5, 6.5), Kinds.PointNew());
        Kinds.Report report = Kinds.ReportMake();
        Equal(("a\0b", "0102"), (report.Text, Convert.ToHexString(report.Bytes)));
        Refused(Malformed, "argument `point`: expected a record, got null", () => Kinds.Step(null!));
    });

    public static void AStructHasEveryKindOfField() => LeavesNothing(() =>
    {
        static string Fields(Kinds.Options it) => string.Join(
            "|",
            it.Flag, it.Colour, it.Origin.Y, it.Tag, string.Join(",", it.Weights), it.Device, it.Dtype,
            string.Join(",", it.Ids), Kinds.NumberAt(it.User), it.Label ?? "none", it.Box?.Value());

        Kinds.Options options = Kinds.OptionsDefault(false);
        Equal("True|Blue|2.5|tag|1,2,3|cuda:1|float32x4|7,8|-1|label|", Fields(options));
        var changed = options with { Tag = "sévén", Label = null, Ids = [], User = Kinds.Seven(), Box = new(8) };
        using Kinds.Options echoed = Kinds.OptionsEcho(changed);
        changed.Dispose();
        Equal("True|Blue|2.5|sévén|1,2,3|cuda:1|float32x4||7|none|8", Fields(echoed));

        Refused(InvalidValue, "the result: expected a value of Colour, got 9", () => Kinds.OptionsDefault(true));
        Refused(InvalidValue, "`options.tag`", () => Kinds.OptionsEcho(echoed with { Tag = "12345678" }));
        Refused(InvalidValue, "`options.label`", () => Kinds.OptionsEcho(echoed with { Label = "\0" }));
        Refused(InvalidValue, "`options.colour`", () => Kinds.OptionsEcho(echoed with { Colour = 0 }));
        Refused(Mismatch, "`options.weights`", () => Kinds.OptionsEcho(echoed with { Weights = [1] }));
        Closed("`options.box`", () => Kinds.OptionsEcho(changed));
    });

    public static void ATensorInAStructIsCheckedAndLetGo()
    {
        int releases = 0;
        using (var pick = new Kinds.Pick(Tensor.FromBuffer(new float[] { 4, 5 }, release: () => releases++), 1))
        {
            Equal(5, Kinds.PickValue(pick));
        }

        Equal(1, releases);
        Refused(Mismatch, "argument `pick.tensor`: expected float32", () => Kinds.PickValue(new(new double[2], 1)));
    }

    public static void DevicesAndDtypesAreTheHelpers()
    {
        Equal(DLDevice.Parse("cuda:2"), Kinds.NextDevice(DLDevice.Parse("cuda:1")));
        Equal(DLDataType.Parse("int8x4"), Kinds.Widen(DLDataType.Parse("int8x2")));
    }

    public static void TheFieldsOfAHandleAreProperties() => LeavesNothing(() =>
    {
        var it = new Kinds.Params();
        Equal((8u, 0.5, Colour.Red, DLDataType.Float32), (it.Lists, it.Fraction, it.Colour, it.Dtype));
        Equal((false, "start", null), (it.IsExact, it.Name, it.OwnBox));
        Items<short>([1, 2], it.Range);

        var given = new Box(3);
        (it.Lists, it.Colour, it.Range, it.IsExact) = (100, Colour.Blue, [3, 4], true);
        using (var lent = new Box(20))
        {
            (it.Dtype, it.Name, it.LentBox, it.OwnBox) = (DLDataType.Int8, "name", lent, given);
        }

        Collect();
        Equal((127L, DLDataType.Int8, true, 0.5, 77UL), (it.Total(), it.Dtype, it.IsExact, it.Fraction, it.Secret));
        Items<short>([3, 4], it.Range);
        Closed("closed", () => given.Value());
        Equal(false, typeof(Kinds.Params).GetProperty(nameof(it.Secret))!.CanWrite);
        Refused(InvalidValue, "got 9", () => it.Colour = (Colour)9);

        it.Name = null;
        using Box inner = it.OwnBox!;
        it.Dispose();
        Closed("closed", () => _ = it.Lists);
        Closed("closed", () => it.Lists = 1);
        Equal(3, inner.Value());
    });

    public static void ArraysOfNumbersGoInWithTheirLength()
    {
        float[] values = [1, 2, 3];
        Equal(9, Kinds.Dot(values, new double[] { 1, 1, 2 }));
        Equal((5.0, 0.0), (Kinds.Dot(values.AsSpan(1)), Kinds.Dot(Span<float>.Empty)));
        Equal(5, Kinds.Dot(Tensor.FromBuffer(values, [2], offset: 1)));
        Refused(Mismatch, "`weights`: expected 3 as `count`, which `values`", () => Kinds.Dot(values, new double[2]));
        Refused(Mismatch, "float32", () => Kinds.Dot(new double[3]));
        Refused(NotContiguous, "`values`", () => Kinds.Dot(Tensor.FromBuffer(values, [2], [2])));
        Equal(0, Kinds.Dot(new float[255]));
        Refused(TooLarge, "at most 255, which `count` can hold, got 256", () => Kinds.Dot(new float[256]));
        Equal((4f, 6f), (Kinds.Corner(new float[,] { { 1, 2, 3 }, { 4, 5, 6 } }), Kinds.Norm1(values)));
        Refused(Mismatch, "float32[3]", () => Kinds.Norm1(values.AsSpan(1)));
    }

    public static void LendingArraysAllocatesNothing()
    {
        (float[] values, byte[] bytes) = ([1, 2], [3]);
        double Call() => Kinds.Dot(values) + Kinds.Checksum(bytes) + Kinds.TextSize("text");
        Call();
        long before = GC.GetAllocatedBytesForCurrentThread();
        double sum = Call();
        Equal((10.0, before), (sum, GC.GetAllocatedBytesForCurrentThread()));
    }

    public static void AnArrayIsWrittenInPlace()
    {
        int[] target = [1, 2];
        Kinds.Add(new[] { 10, 20 }, target);
        Items([11, 22], target);
        Refused(Overlap, "`source`", () => Kinds.Add(target, target));
        Span<long> ids = stackalloc long[5];
        Equal(3u, Kinds.Top(ids));
        Items([10, 11, 12, 0, 0], ids.ToArray());
    }

    public static void BuffersHaveTheirLengthInBytes()
    {
        Equal((3u, 3u), (Kinds.Checksum("\u0001\u0002"u8), Kinds.Checksum(new ushort[,] { { 1 }, { 2 } })));
        Equal((0u, 0u), (Kinds.Checksum(Array.Empty<byte>()), Kinds.Checksum(new int[2, 0])));
        ushort[] buffer = new ushort[3];
        Kinds.FillBytes(buffer.AsSpan(0, 2).AsTensor(), 1);
        Items<ushort>([257, 257, 0], buffer);
        Refused(ReadOnly, "`data`", () => Kinds.FillBytes(Tensor.FromBuffer(new ReadOnlyMemory<byte>([1])), 1));
        Equal(2u, Kinds.TextSize("é"));
    }

    public static void ListsGoIn()
    {
        Equal((6UL, 1UL), (Kinds.Product([2, 3]), Kinds.Product([])));
        Equal(3u, Kinds.CountLetters(["a", "é"]));
        Equal(3.75, Kinds.SumPoints([new(1, 0.5), new(2, 0.25)]));
        Equal(3, Kinds.CountAxes([new float[1], new float[1, 2]]));
        Refused(Mismatch, "argument `tensors[0]`: expected", () => Kinds.CountAxes([new double[1]]));
        Refused(InvalidValue, "argument `extents[1]`", () => Kinds.Product([1, -1]));
        Refused(Malformed, "argument `words[0]`", () => Kinds.CountLetters([null!]));
    }

    public static void TheWrapperMakesRoomForArrays()
    {
        Items([0, 1, 4], Kinds.Squares(3).ToArray<int>());
        Items([], Kinds.Squares(0).ToArray<int>());
        Refused(InvalidValue, "argument `count`: expected a length of 0 or more, got -1", () => Kinds.Squares(-1));
        Items([-1, -2], Kinds.Negate(new float[] { 1, 2 }).ToArray<float>());
        Items([1, 2, 3], Kinds.Axis().ToArray<double>());
        Equal(("010203", "0102"), (Convert.ToHexString(Kinds.Read(8, 0)), Convert.ToHexString(Kinds.Read(2, 0))));
        Refused(InvalidValue, "the result: expected at most 3 elements, got 4", () => Kinds.Read(3, 1));
        Equal(("kinds", "ki", ""), (Kinds.Name(99), Kinds.Name(3), Kinds.Name(0)));
        Refused(TooLarge, "argument `size`: expected an array that fits in memory", () => Kinds.Name(1UL << 63));
        Refused(OutOfMemory, "cannot allocate", () => Kinds.Name(1UL << 62));
        Items([new Point(0, 0.5), new Point(1, 1.5)], Kinds.Points(5));
    }

    public static void ArraysInTheLibraryAreCopied() => LeavesNothing(() =>
    {
        using Tensor table = Kinds.Table();
        Equal(("int32[2, 3] on cpu", false), (table.ToString(), table.IsReadOnly));
        Items([1, 2, 3, 4, 5, 6], table.ToArray<int>());
        Items([0, 1], Kinds.Range(2).ToArray<double>());
        Items([], Kinds.Range(0).ToArray<double>());
        Refused(InvalidValue, "got -1", () => Kinds.Range(-1));
        Items(["one", "twö"], Kinds.Words());
        Equal(("090008", "copy"), (Convert.ToHexString(Kinds.Dump()), Kinds.CopyText()));
    });

    public static void NumbersGoByAddress()
    {
        Equal((8L, 5L, -1L), (Kinds.Twice(4), Kinds.Peek(5), Kinds.Peek()));
        int number = 3;
        Equal((7, -1, 3), (Kinds.NumberAt(Kinds.Seven()), Kinds.NumberAt(0), Kinds.NumberAt((nint)(&number))));
    }

    public static void TensorsAreFilledIn() => LeavesNothing(() =>
    {
        var box = new Box(1);
        Refused(Failed, "refused", () => Kinds.FillGiven(box, true));
        using Tensor given = Kinds.FillGiven(box, false), lent = Kinds.FillLent(), versioned = Kinds.FillVersioned();
        box.Dispose();
        Collect();
        Equal(2, Kinds.Live());
        Items([1, 2, 1, 2, 1, 2], new[] { given, lent, versioned }.SelectMany(it => it.ToArray<float>()));
    });

    public static void CallbacksMayNestAndRunOnAnyThread()
    {
        Equal((12, 0), (Kinds.Each(4, false, index => index * 2), Kinds.Each(4, false)));
        Equal(3, Kinds.Each(3, false, count => Kinds.Each(count, false, _ => 1)));
        Equal(3, Kinds.Apply(value => value * 2));
        Thread caller = Thread.CurrentThread;
        Equal(6, Kinds.OnThread(index => Thread.CurrentThread == caller ? 0 : index + 1));
        Equal(2, Kinds.Each(2, false, _ =>
        {
            Collect();
            return 1;
        }));
    }

    public static void TheExceptionOfACallbackComesBack() => LeavesNothing(() =>
    {
        Action<Func<int, int>>[] calls =
        [
            visit => Kinds.Each(3, false, visit),
            visit => Kinds.Each(3, true, visit),
            visit => Kinds.BoxFrom(visit),
            visit => Kinds.OnThread(visit),
        ];
        foreach (var call in calls)
        {
            var (thrown, times) = (new FormatException(), 0);
            int Misbehave(int index)
            {
                times++;
                throw thrown;
            }

            Equal((thrown, 1), (Throws<FormatException>(() => call(Misbehave)), times));
            True(thrown.StackTrace!.Contains(nameof(Misbehave)));
        }
    });

    public static void WhatACallbackGetsIsItsOwn()
    {
        List<Func<string>> seen = [];
        void Show(bool isBroken) => Kinds.ShowAll(
            (text, colour, point, other, values, tensor, device) => seen.Add(
                () => $"{text} {colour} {point.Y} {other.Y} {values.Sum()} {tensor.ToArray<float>().Sum()} {device}"),
            isBroken);

        Show(isBroken: false);
        Refused(InvalidValue, "an argument of the callback `show`: expected a value of Colour", () => Show(true));
        Items(Enumerable.Repeat("text Blue 2.5 4.5 3 3 cpu", 2), seen.Select(describe => describe()));
    }

    /// <summary>The library aborts if a box is used or released after its release.</summary>
    public static void ThreadsThatLendAndGiveAwayTheSameObjectsReleaseEachOnce()
    {
        Shelf<Box> boxes = new(() => new Box(1));
        int gifts = 0;
        Action<Random> Giving(Action<Random> give) => random =>
        {
            try
            {
                give(random);
                Interlocked.Increment(ref gifts);
            }
            catch (TensorException error) when (error.Kind is InvalidValue or Failed)
            {
                // It is in use, or the library was told to refuse.
            }
        };
        Careless.Run(
            10_000,
            boxes.Replace,
            boxes.Replace,
            boxes.Close,
            random => Equal(1, boxes.Any(random).Value()),
            random => Equal(2, Kinds.SumBoxes([boxes.Any(random), boxes.Any(random)])),
            random => boxes.Any(random).View().Dispose(),
            random => boxes.Put(random, boxes.Any(random).View()),
            Giving(random => Equal(1, boxes.Any(random).Finish())),
            Giving(random => boxes.Put(random, Kinds.Wrap(boxes.Any(random)))),
            Giving(random => Kinds.MergeBoxes([boxes.Any(random), boxes.Any(random)], random.Next(2) == 0)));
        boxes.ForgetAll();
        Collect();
        Equal((0L, true), (Kinds.Live(), gifts > 100));
    }

    /// <summary>No finalizer is needed for that.</summary>
    static void LeavesNothing(Action test)
    {
        test();
        Equal(0, Kinds.Live());
    }

    static void Closed(string words, Action action)
    {
        string message = Throws<ObjectDisposedException>(action, words).Message;
        True(message.Contains(words), $"\"{words}\" in \"{message}\"");
    }
}
