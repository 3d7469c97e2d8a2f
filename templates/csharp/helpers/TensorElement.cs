#nullable enable

using System;
using System.Numerics;
using System.Runtime.CompilerServices;

namespace DLPack;

/// <summary>The dtypes of .NET's types, each as the bits of its struct.</summary>
internal static class TensorElement
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static uint BitsOf<T>() => Known<T>.Bits == 0 ? BitsOf(typeof(T)) : Known<T>.Bits;

    public static DLDataType Of<T>() => Unsafe.BitCast<uint, DLDataType>(BitsOf<T>());

    public static DLDataType? Find(Type type) =>
        type == typeof(bool) ? DLDataType.Bool
        : type == typeof(sbyte) ? DLDataType.Int8
        : type == typeof(short) ? DLDataType.Int16
        : type == typeof(int) ? DLDataType.Int32
        : type == typeof(long) ? DLDataType.Int64
        : type == typeof(nint) ? (Environment.Is64BitProcess ? DLDataType.Int64 : DLDataType.Int32)
        : type == typeof(byte) ? DLDataType.UInt8
        : type == typeof(ushort) ? DLDataType.UInt16
        : type == typeof(uint) ? DLDataType.UInt32
        : type == typeof(ulong) ? DLDataType.UInt64
        : type == typeof(nuint) ? (Environment.Is64BitProcess ? DLDataType.UInt64 : DLDataType.UInt32)
#if !NETSTANDARD
        : type == typeof(Half) ? DLDataType.Float16
#endif
        : type == typeof(float) ? DLDataType.Float32
        : type == typeof(double) ? DLDataType.Float64
        : type == typeof(Complex) ? DLDataType.Complex128
        : null;

    private static uint BitsOf(Type type) => Find(type) is DLDataType dtype
        ? Unsafe.BitCast<DLDataType, uint>(dtype)
        : throw new TensorException(TensorErrorKind.Unsupported, $"expected a number type or bool, got {type}");

    /// <summary>A constant to the JIT compiler. It is 0 if no dtype stands for the type.</summary>
    private static class Known<T>
    {
        public static readonly uint Bits = Find(typeof(T)) is null ? 0 : BitsOf(typeof(T));
    }
}
