using System;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using DLPack;
using static Check;

/// <summary>The tables that every language shares.</summary>
static unsafe class TableTests
{
    public static void Layouts()
    {
        ForEachLine("tests/cases/layouts.tsv", line =>
        {
            var row = new LayoutCase(line);
            CheckLayout(row, legacy: false);
            if (!row.Padded)
            {
                CheckLayout(row, legacy: true);
            }
        });
    }

    public static void Strings()
    {
        // As in Swedish, whose minus sign is not ASCII.
        var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        culture.NumberFormat.NegativeSign = "\u2212";
        ForEachLine("tests/cases/strings.tsv", line =>
        {
            string[] columns = line.Split('\t');
            (bool isDtype, string direction, string text) = (columns[0] == "dtype", columns[1], columns[2][1..^1]);
            object? value = LayoutCase.Numbers(columns[3]) switch
            {
                null => null,
                [var type, var id] => new DLDevice((DLDeviceType)type, (int)id),
                _ => LayoutCase.ParseDtype(columns[3]),
            };
            object Parse() => isDtype ? DLDataType.Parse(text) : DLDevice.Parse(text);

            CultureInfo.CurrentCulture = culture;
            Equal(direction is "both" or "print", text == value?.ToString());
            if (direction is "both" or "parse")
            {
                Equal(value, Parse());
            }
            else
            {
                True(Throws<FormatException>(() => Parse()).Message.EndsWith($"got \"{text}\""));
            }

            CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        });
        True(!DLDataType.TryParse(null, out _) && !DLDevice.TryParse(null, out _));
        True(!DLDataType.TryParse("float32x4\0", out _) && !DLDevice.TryParse("cuda:1\0", out _));
    }

    static void ForEachLine(string path, Action<string> check)
    {
        True(LayoutCase.Lines(path).Count() > 50);
        foreach (string line in LayoutCase.Lines(path))
        {
            try
            {
                check(line);
            }
            catch (Exception failure)
            {
                throw new InvalidOperationException(line, failure);
            }
        }
    }

    static void CheckLayout(LayoutCase row, bool legacy)
    {
        var producer = new Producer();
        int size = ((row.Dtype.Bits * row.Dtype.Lanes) + 7) / 8;
        byte* buffer = producer.Allocate((row.Skew + (row.Length * size) + 63) / 64 * 64) + row.Skew;
        producer.Description = new DLTensor
        {
            Data = row.Data is long data ? buffer + (data * size) : null,
            Device = DLDevice.Cpu,
            Ndim = row.Ndim,
            Dtype = row.Dtype,
            Shape = producer.List(row.Shape),
            Strides = producer.List(row.Strides),
            ByteOffset = row.ByteOffset,
        };
        Tensor Import() => legacy ? Tensor.FromLegacyRaw(producer.Legacy()) : producer.Import(row.Padded ? 4u : 0u);

        if (row.Result == "ok")
        {
            using Tensor tensor = Import();
            using Tensor again = legacy
                ? Tensor.FromLegacyRaw(tensor.ToLegacyRaw())
                : Tensor.FromRaw(tensor.ToRaw());
            CheckAccepted(row, tensor, buffer, size);
            CheckAccepted(row, again, buffer, size);
            Equal(0, producer.Deletions);
        }
        else
        {
            var kind = row.Result == "overflow" ? TensorErrorKind.TooLarge : TensorErrorKind.Malformed;
            Refused(kind, row.Result == "zero_width" ? "bits and lanes" : row.Result.Replace('_', ' '), () => Import());
        }

        Equal(1, producer.Deletions);
    }

    static void CheckAccepted(LayoutCase row, Tensor tensor, byte* buffer, int size)
    {
        TensorMetadata metadata = tensor.Metadata;
        Equal((row.Ndim, row.ElementCount, row.ByteCount), (metadata.Ndim, metadata.ElementCount, metadata.ByteCount));
        Items(row.ExpectedStrides, metadata.Strides);
        string orders = (metadata.IsCContiguous ? "C" : "") + (metadata.IsFContiguous ? "F" : "");
        Equal(row.Contiguous.Replace("none", ""), orders);
        if (row.Last is long last)
        {
            long[] indices = row.IndicesOf(row.ElementCount - 1);
            Equal(last, (((byte*)tensor.Data - buffer) / size) + metadata.OffsetOf(indices));
            if (row.Dtype == DLDataType.UInt8)
            {
                buffer[last] = 255;
                using var view = tensor.View<byte>();
                Equal(255, view[indices]);
            }
        }

        if (row.Values is not null)
        {
            row.Accept(new ValueCheck(tensor, (nint)buffer));
        }
    }

    sealed class ValueCheck(Tensor tensor, nint buffer) : LayoutCase.IVisitor
    {
        public void Visit<T>(LayoutCase row) where T : unmanaged, INumber<T>
        {
            for (int i = 0; i < row.Length; i++)
            {
                Unsafe.WriteUnaligned((T*)buffer + i, T.CreateChecked(i));
            }

            row.CheckValues<T>(tensor);
        }
    }
}
