#nullable enable

using System;
using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>The elements of an array or a span: numbers, or structs of one type of number.</summary>
/// <param name="dtype">The type of each number.</param>
/// <param name="fields">How many a struct has, or 0 if the elements are the numbers themselves.</param>
internal sealed unsafe class ElementLayout(DLDataType dtype, int fields)
{
    /// <summary>What trimming has to keep of a struct.</summary>
    public const DynamicallyAccessedMemberTypes AllFields =
        DynamicallyAccessedMemberTypes.PublicFields | DynamicallyAccessedMemberTypes.NonPublicFields;

    // By the type of the array or of the span's element.
    private static readonly ConditionalWeakTable<Type, ElementLayout> Known = new();

    public DLDataType Dtype => dtype;

    public int Fields => fields;

    public bool IsStruct => fields != 0;

    /// <exception cref="TensorException">It is neither a number nor a plain struct.</exception>
    public static ElementLayout Of<[DynamicallyAccessedMembers(AllFields)] T>() where T : unmanaged =>
        Known.GetValue(typeof(T), static type => Inspect(type, static () => sizeof(T)));

    /// <inheritdoc cref="Of{T}"/>
    public static ElementLayout Of(Array array) =>
        Known.TryGetValue(array.GetType(), out ElementLayout? known) ? known : Add(array);

    private static ElementLayout Add(Array array) =>
        Known.GetValue(array.GetType(), type => Inspect(type.GetElementType()!, () => ElementSizeOf(array)));

    private static ElementLayout Inspect(Type type, Func<long> measure)
    {
        if (TensorElement.Find(type) is DLDataType number)
        {
            return new ElementLayout(number, 0);
        }

        if (!IsPlain(type))
        {
            throw Unsupported($"expected a number type, bool or a struct with sequential layout, got {type}");
        }

        DLDataType? dtype = null;
        int count = CountNumbers(type, type, ref dtype);
        if (dtype is not DLDataType found)
        {
            throw Unsupported(
                $"expected a struct with fields, got {type}; if the program is trimmed, pass `AsSpan().AsTensor()`");
        }

        (long size, long used) = (measure(), (long)count * found.Width / 8);
        return size == used
            ? new ElementLayout(found, count)
            : throw Unsupported(
                $"expected a struct without padding, got {type}, whose fields use {used} of {size} bytes");
    }

    private static bool IsPlain(Type type) => type.IsValueType && !type.IsPrimitive && type.IsLayoutSequential;

    /// <summary>Counts the numbers in a part of a struct, which must all have one dtype.</summary>
#if !NETSTANDARD
    [UnconditionalSuppressMessage(
        "Trimming", "IL2070", Justification = "A struct whose fields were trimmed is refused for its size.")]
#endif
    private static int CountNumbers(Type part, Type whole, ref DLDataType? dtype)
    {
        if (TensorElement.Find(part) is DLDataType found)
        {
            return (dtype ??= found) == found
                ? 1
                : throw Unsupported($"expected a struct with fields of one type, got {whole} with {dtype} and {found}");
        }

        if (!IsPlain(part))
        {
            throw Unsupported($"expected a struct of numbers, got {whole} with a field of type {part}");
        }

        int count = 0;
        foreach (var field in part.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic))
        {
            int repeats = field.GetCustomAttribute<FixedBufferAttribute>()?.Length ?? 1;
            count += repeats * CountNumbers(field.FieldType, whole, ref dtype);
        }

#if !NETSTANDARD
        count *= part.GetCustomAttribute<InlineArrayAttribute>()?.Length ?? 1;
#endif
        return count;
    }

    /// <summary><c>Marshal.SizeOf</c> would give the marshalled size. No element is read, so it may be empty.</summary>
    private static long ElementSizeOf(Array array)
    {
        fixed (byte* first = &Portable.FirstByteOf(array))
        {
            return (byte*)Marshal.UnsafeAddrOfPinnedArrayElement(array, 1) - first;
        }
    }

    private static TensorException Unsupported(string message) => new(TensorErrorKind.Unsupported, message);
}
