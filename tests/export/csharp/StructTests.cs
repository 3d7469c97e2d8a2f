using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DLPack;
using static Check;
using static Fixture;

/// <summary>Arrays and spans of plain structs, as tensors.</summary>
static class StructTests
{
    public static void VectorsAreWrittenInPlace()
    {
        Vector3[] points = [new(0, 3, 4), new(1, 2, 2)];
        Items([5, 3], Lengths(points).ToArray<float>());
        Items([3], Lengths(new ReadOnlySpan<Vector3>(points, 1, 1)).ToArray<float>());
        Translate(points, 1);
        Translate(points.AsSpan(1), 10);
        Items([new Vector3(1, 4, 5), new Vector3(12, 13, 13)], points);
        Collect();
    }

    public static void SoAreOtherStructs()
    {
        Point[] points = [new(0, 3, 4), new(1, 2, 2)];
        Translate(points, 1);
        Translate(points.AsSpan(1).AsTensor(), 10);
        Items([new Point(1, 4, 5), new Point(12, 13, 13)], points);
        Equal("float32[2, 3] on cpu", Describe(new ReadOnlySpan<Point>(points).AsTensor()));
    }

    public static void FieldsAreTheLastAxis()
    {
        Equal("float32[0, 3] on cpu", Describe(Array.Empty<Point>()));
        Equal("float32[2, 5, 16] on cpu", Describe(new Matrix4x4[2, 5]));
        Equal("float32[1, 4] on cpu", Describe(new Plane[1]));
        Equal("bool[1, 2] on cpu", Describe(new Flags[1]));
        Equal("int16[1, 8] on cpu", Describe(new Buffers[1]));
        Equal("float64[4] on cpu", Describe(new double[4].AsSpan().AsTensor()));
        using Tensor kept = new Point[7];
        Equal("float32[7, 3] on cpu", $"{kept}");
    }

    public static void TheDtypeIsThatOfTheFields()
    {
        Refused(TensorErrorKind.Mismatch, "got float32[2, 3]", () => Sum(new Vector3[2]));
        Refused(TensorErrorKind.Mismatch, "got float32[2, 3]", () => Sum(new Vector3[2].AsSpan()));
        Refused(TensorErrorKind.Mismatch, "got float32[2, 2]", () => Translate(new Vector2[2], 1));
        Refused(TensorErrorKind.Mismatch, "got uint8[2, 3]", () => Translate(new byte[2, 3], 1));
    }

    public static void WhatIsNotPlainIsRefused()
    {
        static void Refuses(string words, Array array) =>
            Refused(TensorErrorKind.Unsupported, words, () => Clear(array));

        Refuses("fields of one type, got StructTests+Mixed with float32 and int32", new Mixed[1]);
        Refuses("without padding, got StructTests+Padded, whose fields use 12 of 16 bytes", new Padded[1]);
        Refuses("with a field of type System.String", new Named[1]);
        Refuses("sequential layout", new (float, float)[1]);
        Refuses("got System.Char", new char[1]);
        Refused(TensorErrorKind.Unsupported, "without padding", () => Clear(new Padded[1].AsSpan().AsTensor()));
    }

    record struct Point(float X, float Y, float Z);

    record struct Flags(bool First, bool Second);

    record struct Mixed(float Weight, int Count);

    record struct Named(float Weight, string Name);

    [StructLayout(LayoutKind.Sequential, Size = 16)]
    record struct Padded(float X, float Y, float Z);

    [StructLayout(LayoutKind.Sequential)]
    unsafe struct Buffers
    {
        public fixed short Fixed[3];
        public Five Inline;
    }

    [InlineArray(5)]
    struct Five
    {
        short _first;
    }
}
