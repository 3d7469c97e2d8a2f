using System;
using System.Linq;
using static Check;
using static Fixture;

/// <summary>Loops that drop large results and objects without disposing of them.</summary>
static class ForgettingTests
{
    const nuint Large = 100 << 20;

    public static void ResultsAreBounded() => AtMost(8, rounds: 16, () => BytesOf(1, Large));

    public static void ResultsThatTakeNoPagesYetAreBounded() => AtMost(8, rounds: 100, () => BytesOf(0, Large));

    public static void ViewsAreBounded() => AtMost(8, rounds: 100, () => Equal(0, BytesOf(0, Large).View<byte>()[0]));

    public static void ObjectsAreBounded() => AtMost(8, rounds: 16, () => _ = new Ballast(Large, isPooled: false));

    public static void ALoopThatDisposesIsLeftAlone()
    {
        BytesOf(0, Large).Dispose();
        int before = GC.CollectionCount(GC.MaxGeneration);
        for (int round = 0; round < 100; round++)
        {
            BytesOf(0, Large).Dispose();
            BytesOf(0, 1).Dispose();
        }

        // A few may be needed to learn that this size is in use.
        True(GC.CollectionCount(GC.MaxGeneration) - before <= 3);
    }

    // Collecting by size alone would let a third of them pile up.
    public static void ObjectsWhoseMemoryIsKeptAreBounded() =>
        AtMost(200, rounds: 1200, () => _ = new Ballast(4 << 20, isPooled: true));

    static void AtMost(int open, int rounds, Action forget)
    {
        int most = Enumerable.Range(0, rounds).Max(_ =>
        {
            forget();
            return (int)Live();
        });
        Collect();
        True(most <= open, $"at most {open} open, got {most}");
        Equal(0u, Live());
    }
}
