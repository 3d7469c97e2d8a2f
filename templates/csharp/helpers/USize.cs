#nullable enable

using System;
using System.ComponentModel;
using System.Globalization;

namespace DLPack;

/// <summary>
/// A count or an index, which Rust calls <c>usize</c>. Any integer converts to it with no cast, and it converts to
/// <c>nuint</c>. A call refuses a negative one.
/// </summary>
public readonly struct USize : IEquatable<USize>, IComparable<USize>, IFormattable
{
    private readonly ulong _bits;
    private readonly bool _isNegative;

    private USize(ulong bits, bool isNegative)
    {
        _bits = bits;
        _isNegative = isNegative;
    }

    internal bool IsValid => !_isNegative && _bits <= Highest;

    private static ulong Highest => unchecked((nuint)ulong.MaxValue);

    /// <summary>Keeps the number.</summary>
    public static implicit operator USize(int value) => (long)value;

    /// <summary>Keeps the number.</summary>
    public static implicit operator USize(long value) => new(unchecked((ulong)value), value < 0);

    /// <summary>Keeps the number.</summary>
    public static implicit operator USize(byte value) => new(value, false);

    /// <summary>Keeps the number.</summary>
    public static implicit operator USize(ushort value) => new(value, false);

    /// <summary>Keeps the number.</summary>
    public static implicit operator USize(uint value) => new(value, false);

    /// <summary>Keeps the number.</summary>
    public static implicit operator USize(ulong value) => new(value, false);

    /// <summary>Keeps the number.</summary>
    public static implicit operator USize(nuint value) => new(value, false);

    /// <summary>The number.</summary>
    /// <exception cref="TensorException">It is negative.</exception>
    public static implicit operator nuint(USize size) => size.IsValid ? (nuint)size._bits : throw size.Refusal();

    /// <summary>The number.</summary>
    /// <exception cref="OverflowException">It does not fit.</exception>
    public static explicit operator int(USize size) => checked((int)(long)size);

    /// <summary>The number.</summary>
    /// <exception cref="OverflowException">It does not fit.</exception>
    public static explicit operator long(USize size) =>
        size._isNegative ? unchecked((long)size._bits) : checked((long)size._bits);

    /// <summary>Compares the numbers.</summary>
    public static bool operator ==(USize left, USize right) => left.Equals(right);

    /// <summary>Compares the numbers.</summary>
    public static bool operator !=(USize left, USize right) => !left.Equals(right);

    /// <summary>Compares the numbers.</summary>
    public static bool operator <(USize left, USize right) => left.CompareTo(right) < 0;

    /// <summary>Compares the numbers.</summary>
    public static bool operator <=(USize left, USize right) => left.CompareTo(right) <= 0;

    /// <summary>Compares the numbers.</summary>
    public static bool operator >(USize left, USize right) => left.CompareTo(right) > 0;

    /// <summary>Compares the numbers.</summary>
    public static bool operator >=(USize left, USize right) => left.CompareTo(right) >= 0;

    /// <summary>The number, or a refusal that names the argument. Generated wrappers call it.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public nuint AsArgument(string name) => IsValid ? (nuint)_bits : throw Refusal().InArgument(name);

    /// <inheritdoc/>
    public bool Equals(USize other) => _bits == other._bits && _isNegative == other._isNegative;

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is USize other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => _bits.GetHashCode();

    /// <inheritdoc/>
    public int CompareTo(USize other) =>
        _isNegative == other._isNegative ? _bits.CompareTo(other._bits) : _isNegative ? -1 : 1;

    /// <inheritdoc/>
    public string ToString(string? format, IFormatProvider? formatProvider) => _isNegative
        ? unchecked((long)_bits).ToString(format, formatProvider)
        : _bits.ToString(format, formatProvider);

    /// <inheritdoc/>
    public override string ToString() => ToString(null, null);

    internal TensorException Refusal() => new(
        TensorErrorKind.InvalidValue, $"expected 0 to {Highest}, got {ToString(null, CultureInfo.InvariantCulture)}");
}
