using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Text.Json;
using DLPack;

const int Calls = 20_000;
const int Rows = 4;
const int ManyRows = 1_000_000;

var matrix = new float[Rows, 3];
var large = new float[ManyRows, 3];
var flat = new float[Rows * 3];
using var tensor = Tensor.FromBuffer(matrix);
using var native = new NativePoints(Rows);

Action[] ours =
[
    () => Timed.Nudge(matrix, 1),
    () => Timed.Nudge(flat.AsSpan().WithShape([flat.Length / 3, 3]), 1),
    () => Timed.Nudge(tensor, 1),
];
Compare("C#: float[,]", ours[0], () => ByHand.Nudge(matrix, 1), 1.25);
Compare("C#: a span and a shape", ours[1], () => ByHand.Nudge(flat, flat.Length / 3, 1), 1.25);
Compare("C#: a Tensor, beside a SafeHandle", ours[2], () => ByHand.Nudge(native, Rows, 1), 1.25);
Compare("C#: a million rows, beside four", () => Timed.Nudge(large, 1), ours[0], 1.1);

var points = new float[Rows, 3];
(points[1, 1], points[1, 2]) = (3, 4);
Action elementByHand = () =>
{
    using NativeVector lengths = ByHand.Lengths(points);
    ExpectFive(lengths[1]);
};
Action element = () =>
{
    using Tensor lengths = Timed.Lengths(points);
    ExpectFive(lengths.Get<float>([1]));
};
Action throughView = () =>
{
    using Tensor lengths = Timed.Lengths(points);
    using TensorView<float> view = lengths.View<float>();
    ExpectFive(view[1]);
};
Action arrayByHand = () =>
{
    using NativeVector lengths = ByHand.Lengths(points);
    ExpectFive(lengths.ToArray()[1]);
};
Action throughArray = () =>
{
    using Tensor lengths = Timed.Lengths(points);
    ExpectFive(lengths.ToArray<float>()[1]);
};
Compare("C#: a tensor result, read with Get", element, elementByHand, 1.25);
Compare("C#: a tensor result, read through a view", throughView, elementByHand, 1.25);
Compare("C#: a tensor result, copied to an array", throughArray, arrayByHand, 1.25);

long before = GC.GetAllocatedBytesForCurrentThread();
foreach (Action call in ours)
{
    Time(call);
}

// The peer allocates nothing either, so any byte makes the ratio miss its goal.
double bytes = GC.GetAllocatedBytesForCurrentThread() - before;
Print("C#: allocation in 60,000 calls", bytes, 0, 1 + bytes, 1, "bytes");

static void ExpectFive(float length) => ArgumentOutOfRangeException.ThrowIfNotEqual(length, 5);

// Without a profile, so that the compiler inlines neither side into the loop.
[MethodImpl(MethodImplOptions.AggressiveOptimization)]
static double Time(Action call)
{
    long start = Stopwatch.GetTimestamp();
    for (int done = 0; done < Calls; done++)
    {
        call();
    }

    return (Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency / Calls;
}

// The best of many short turns each, so that both sides reach the last tier of compilation and meet the same noise.
static void Compare(string name, Action ours, Action peer, double goal)
{
    (double ourBest, double peerBest) = (double.MaxValue, double.MaxValue);
    for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < 2;)
    {
        ourBest = Math.Min(ourBest, Time(ours));
        peerBest = Math.Min(peerBest, Time(peer));
    }

    Print(name, ourBest, peerBest, ourBest / peerBest, goal, "ns");
}

static void Print(string name, double ours, double peer, double ratio, double goal, string unit)
{
    (ours, peer, ratio) = (Math.Round(ours, 1), Math.Round(peer, 1), Math.Round(ratio, 2));
    Console.WriteLine(JsonSerializer.Serialize(new { name, ours, peer, ratio, goal, unit }));
}
