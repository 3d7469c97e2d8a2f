using System;
using System.Threading;
using System.Threading.Tasks;
using static Check;
using static DLPack.TensorErrorKind;
using Node = Corners.Node;

/// <summary>Holds through borrowed objects, other threads during a call, and names that clash. See corners.c.</summary>
static class CornersTests
{
    public static void WhatABorrowedObjectHoldsLastsAsLongAsItsOwner()
    {
        using (Node parent = Of(0))
        {
            using (Node part = parent.Part(), inner = part.Part(), other = Of(5))
            {
                inner.PointTo(other);
            }

            using (Node part = parent.Part(), inner = part.Part())
            {
                Equal((6, 4), (inner.Sum(), Corners.Live()));
            }
        }

        Equal(0, Corners.Live());
    }

    public static void WhatTheLibrarysOwnObjectHoldsStays()
    {
        using (Node shared = Corners.Shared())
        {
            shared.Keep(new Corners.String("text", shared));
        }

        Collect();
        using Node again = Corners.Shared();
        Equal(4, again.Sum());
    }

    public static void AnObjectThatPointsIntoItselfIsReleased()
    {
        using (Node node = Of(2), part = node.Part())
        {
            node.PointTo(part);
            node.Keep(new Corners.String("abc", node));
            Equal(6, node.Sum());
        }

        Equal(0, Corners.Live());
    }

    public static void AKeptStructKeepsAllThatIsInIt()
    {
        using (Node node = Of(1))
        {
            using (var note = new Corners.String("abc", Of(10)))
            {
                node.Keep(note);
                Refused(InvalidValue, "another object uses", () => note.Dispose_.Offer(() => 0));
            }

            Refused(Malformed, "argument `kept.dispose`", () => node.Keep(new Corners.String("", null!)));
            Collect();
            Equal((14, 2), (node.Sum(), Corners.Live()));
        }

        Equal(0, Corners.Live());
    }

    public static void AnotherThreadMayDisposeDuringACall()
    {
        Node node = Of(3);
        Equal(4, node.During(() => OnAnotherThread(() =>
        {
            Refused(InvalidValue, "a call or another object uses", () => node.Offer(() => 0));
            node.Dispose();
            return Corners.Live();
        })));
        Equal(0, Corners.Live());
    }

    public static void AForgottenObjectOutlastsItsCall()
    {
        Equal(4, Of(3).During(() =>
        {
            Collect();
            return Corners.Live();
        }));
        Collect();
        Equal(0, Corners.Live());
    }

    public static void AnObjectThatIsBeingGivenIsReleasedOnce()
    {
        foreach (int refuses in new[] { 0, 1 })
        {
            Node node = Of(3);
            void Offer() => node.Offer(() => OnAnotherThread(() =>
            {
                True(Throws<ObjectDisposedException>(() => node.Sum()).Message.Contains("a call is taking"));
                node.Dispose();
                Equal(1, Corners.Live());
                return refuses;
            }));
            if (refuses == 0)
            {
                Offer();
            }
            else
            {
                Refused(Failed, "`node_offer` returned 1", Offer);
            }

            Equal(0, Corners.Live());
        }
    }

    public static void IntegerHandlesKeepEveryBit()
    {
        using (var wide = new Corners.NativeHandle(true))
        using (var narrow = new Corners.Func())
        {
            Equal((2, 2), (Corners.AddHandles(wide, narrow), Corners.Live()));
        }

        Refused(Failed, "`wide_open` returned 0", () => _ = new Corners.NativeHandle(false));
        Equal(0, Corners.Live());
    }

    public static void FieldsWhoseNamesAreTakenGetAnUnderscore()
    {
        int count = 9;
        using var node = new Node(() => 1) { Dispose_ = 2, Node_ = count, ToString_ = "abc" };
        node.NativeCells = new("x", 1);
        Equal((2, 9, "abc"), (node.Sum(), (int)node.Node_, node.ToString_));
        Equal(new Corners.NativeReader("xyz", 2), Corners.Promote(node.NativeCells));
        Refused(InvalidValue, "argument `value`: expected 0 to", () => node.Node_ = -1);
        Refused(InvalidValue, "at most 3 bytes of text, got 4", () => node.ToString_ = "abcd");
    }

    public static void AConstructorReleasesItsResultIfItsCallbackThrows()
    {
        Throws<FormatException>(() => _ = new Node(() => throw new FormatException()));
        Equal(0, Corners.Live());
    }

    public static void EachCallbackHasItsOwnFunction()
    {
        Equal(5, Corners.Subtract(() => 7, () => 2));
        Throws<FormatException>(() => Corners.Subtract(() => 7, () => throw new FormatException()));
        Refused(Malformed, "argument `second`", () => Corners.Subtract(() => 7, null!));
    }

    public static void WhatACallbackGetsAndReturnsIsChecked()
    {
        const Corners.Exception right = Corners.Exception.Right;
        Equal(right, Corners.PickSide((count, flag) => count == 7 && flag ? right : Corners.Exception.Left));
        Refused(InvalidValue, "the callback `pick`: the result: expected", () => Corners.PickSide((_, _) => 0));

        byte[] seen = [];
        Corners.ShowBytes(bytes => seen = bytes, false, 2);
        Items("ab"u8.ToArray(), seen);
        Corners.ShowBytes(bytes => seen = bytes, true, 0);
        Items([], seen);
        const string place = "an argument of the callback `show`: expected";
        Refused(InvalidValue, $"{place} a length of 0 or more, got -1", () => Corners.ShowBytes(_ => { }, false, -1));
        Refused(InvalidValue, $"{place} 2 elements, got a null pointer", () => Corners.ShowBytes(_ => { }, true, 2));
    }

    public static void SeveralThreadsMayCallACallbackAtOnce()
    {
        int calls = 0;
        Corners.InParallel(() =>
        {
            if (Interlocked.Increment(ref calls) % 1000 == 0)
            {
                GC.Collect();
            }

            return 0;
        });
        Equal(4000, calls);

        calls = 0;
        Throws<FormatException>(
            () => Corners.InParallel(() => throw new FormatException($"{Interlocked.Increment(ref calls)}")));
        True(calls <= 4);
    }

    static Node Of(int value) => new(() => value);

    static int OnAnotherThread(Func<int> code) => Task.Factory.StartNew(code, TaskCreationOptions.LongRunning).Result;
}
