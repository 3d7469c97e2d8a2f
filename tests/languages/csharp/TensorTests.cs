using System;
using System.Linq;
using System.Numerics;
using DLPack;
using static Check;
using static DLPack.TensorErrorKind;

static unsafe class TensorTests
{
    public static void EachTypeHasItsDtype()
    {
        static string RoundTrip<T>(T value) where T : unmanaged
        {
            using var source = Tensor.FromBuffer(new[] { default, value });
            using var tensor = Tensor.FromRaw(source.ToRaw());
            using var view = tensor.View<T>();
            Equal((value, value, value), (view[1], tensor.ToArray<T>()[1], tensor.Get<T>([1])));
            return tensor.Dtype.ToString();
        }

        Items(
            "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex128".Split(),
            [
                RoundTrip(true),
                RoundTrip((sbyte)-1),
                RoundTrip((short)-1),
                RoundTrip(-1),
                RoundTrip(-1L),
                RoundTrip((byte)1),
                RoundTrip((ushort)1),
                RoundTrip(1u),
                RoundTrip(1ul),
                RoundTrip((Half)1.5),
                RoundTrip(1.5f),
                RoundTrip(1.5),
                RoundTrip(new Complex(1, -2)),
            ]);
        Equal(8 * sizeof(nint), DLDataType.Of<nint>().Bits);
        Refused(Unsupported, "got System.Decimal", () => Tensor.FromBuffer(new decimal[1]));
    }

    public static void AnotherDtypeIsAskedForByName()
    {
        using var tensor = Tensor.FromBuffer(new ushort[] { 0x3F80, 0x4000 }, dtype: DLDataType.Bfloat16);
        Refused(Mismatch, "expected float16[2] on cpu, got bfloat16[2] on cpu", () => tensor.View<Half>());
        Refused(Mismatch, "16 bits", () => tensor.View<int>(DLDataType.Bfloat16));
        Items<ushort>([0x3F80, 0x4000], tensor.ToArray<ushort>(DLDataType.Bfloat16));

        using var vectors = Tensor.FromBuffer(new float[] { 1, 2, 3, 4 }, dtype: DLDataType.Parse("float32x2"));
        using var view = vectors.View<Vector2>(vectors.Dtype);
        Equal(new Vector2(3, 4), view[1]);
    }

    public static void OneElementIsReadWithEveryCheck()
    {
        Producer producer = Producer.Counting(2, 3);
        producer.Description.Strides = producer.List([-3, 1]);
        producer.Description.ByteOffset = 3 * sizeof(int);
        Tensor tensor = producer.Import();
        Equal((5, 0, 1u), (tensor.Get<int>([0, 2]), tensor.Get<int>([1, 0]), tensor.Get<uint>([1, 1], tensor.Dtype)));
        Throws<ArgumentOutOfRangeException>(() => tensor.Get<int>([2, 0]));
        Throws<ArgumentOutOfRangeException>(() => tensor.Get<int>([0]));
        Refused(Mismatch, "expected float32[2, 3]", () => tensor.Get<float>([0, 0]));
        Refused(Mismatch, "32 bits", () => tensor.Get<long>([0, 0], DLDataType.Int32));
        tensor.Dispose();
        Equal(1, producer.Deletions);
        Throws<ObjectDisposedException>(() => tensor.Get<int>([0, 0]));

        producer = Producer.Counting(1);
        producer.Description.Device = DLDevice.Parse("cuda:0");
        using Tensor onDevice = producer.Import();
        Refused(WrongDevice, "the CPU can read", () => onDevice.Get<int>([0]));
        using var flags = Tensor.FromBuffer(new byte[] { 2 }, dtype: DLDataType.Bool);
        Equal(true, flags.Get<bool>([0]));
    }

    public static void ARecentLayoutIsReusedOnlyForTheSameDescription()
    {
        static string Read(
            long[]? strides, string dtype = "float4_e2m1fn", string device = "cpu", ulong flags = 0, long rows = 1)
        {
            fixed (long* shape = new[] { rows, 3 }, steps = strides)
            {
                var tensor = new DLTensor { Ndim = 2, Shape = shape, Strides = steps };
                (tensor.Dtype, tensor.Device) = (DLDataType.Parse(dtype), DLDevice.Parse(device));
                var read = TensorMetadata.FromRaw(&tensor, flags);
                return $"{read} {string.Join(' ', read.Strides)} {read.ByteCount}";
            }
        }

        const ulong Padded = DLPackConstants.FlagBitmaskIsSubbyteTypePadded;
        (Func<string> Read, string Expected)[] others =
        [
            (() => Read([3, 1]), "float4_e2m1fn[1, 3] on cpu 3 1 2"),
            (() => Read([7, 1]), "float4_e2m1fn[1, 3] on cpu 7 1 2"),
            (() => Read(null, dtype: "float4_e2m1fnx2"), "float4_e2m1fnx2[1, 3] on cpu 3 1 3"),
            (() => Read(null, device: "cuda:1"), "float4_e2m1fn[1, 3] on cuda:1 3 1 2"),
            (() => Read(null, flags: Padded), "float4_e2m1fn[1, 3] on cpu 3 1 3"),
            (() => Read(null, rows: (1L << 32) + 1), "float4_e2m1fn[4294967297, 3] on cpu 3 1 6442450946"),
        ];
        foreach ((Func<string> read, string expected) in others)
        {
            Equal("float4_e2m1fn[1, 3] on cpu 3 1 2", Read(null));
            Equal(expected, read());
        }
    }

    public static void RectangularArraysKeepTheirAxes()
    {
        var cube = new Complex[2, 3, 4];
        using var tensor = Tensor.FromBuffer(cube);
        using var view = tensor.View<Complex>();
        view[1, 0, 2] = Complex.ImaginaryOne;
        Equal(Complex.ImaginaryOne, cube[1, 0, 2]);
        Items([12L, 4, 1], tensor.Strides);
        Equal("bool[0, 3] on cpu", Tensor.FromBuffer(new bool[0, 3]).ToString());
        Equal("float16[1, 2, 3, 4] on cpu", Tensor.FromBuffer(new Half[1, 2, 3, 4]).ToString());
        Equal("int32[] on cpu", Tensor.FromBuffer(new[] { 7 }, []).ToString());
    }

    public static void ALayoutMustFitItsBuffer()
    {
        Refused(OutOfBounds, "takes 12 bytes, but its buffer has 3", () => Tensor.FromBuffer(new byte[3], [2, 2, 3]));
        Refused(OutOfBounds, "takes 2 bytes", () => Tensor.FromBuffer(new byte[3], [2]));
        Refused(OutOfBounds, "from byte -4", () => Tensor.FromBuffer(new int[4], [4], [-1], offset: 2));
        Refused(OutOfBounds, "reaches 20", () => Tensor.FromBuffer(new int[4], [3], [2]));
        Refused(OutOfBounds, "offset", () => Tensor.FromBuffer(new int[4], [0], [1], offset: 5));
        Refused(OutOfBounds, "offset", () => Tensor.FromBuffer(new int[4], offset: long.MinValue));
        Refused(Malformed, "expected 1 strides", () => Tensor.FromBuffer(new int[4], [4], [1, 1]));
        Refused(Malformed, "bits and lanes", () => Tensor.FromBuffer(new int[4], dtype: default(DLDataType)));
        Items([4, 3, 2, 1], Tensor.FromBuffer(new[] { 1, 2, 3, 4 }, [4], [-1], offset: 3).ToArray<int>());
    }

    public static void TheRankIsLimitedBeforeTheShapeIsRead()
    {
        Equal(64, Producer.Counting(Enumerable.Repeat(1L, 64).ToArray()).Import().Metadata.Ndim);
        foreach (int ndim in new[] { 65, int.MaxValue })
        {
            var producer = Producer.Counting(1);
            producer.Description.Ndim = ndim;
            Refused(TooLarge, $"at most 64 axes, got {ndim}", () => producer.Import());
        }
    }

    public static void IndicesAreChecked()
    {
        using var view = Producer.Counting(2, 3).Import().View<int>();
        foreach (long[] indices in new long[][] { [2, 0], [0, 3], [-1, 0], [long.MaxValue, 0], [0], [0, 0, 0], [] })
        {
            Throws<ArgumentOutOfRangeException>(() => _ = view[indices]);
            Throws<ArgumentOutOfRangeException>(() => view[indices] = 1);
        }

        foreach ((long start, int? length) in new (long, int?)[] { (-1, 1), (7, null), (4, 3), (0, -1) })
        {
            Throws<ArgumentOutOfRangeException>(() => view.AsSpan(start, length));
        }

        Items([4, 5], view.AsSpan(4).ToArray());
    }

    public static void SpansReachPast2To31Elements()
    {
        const long Count = (1L << 32) + 2;
        nint memory = Probe.Allocate(Count);
        using var tensor = Tensor.FromPointer((void*)memory, new TensorMetadata(DLDataType.UInt8, [2, Count / 2]), null);
        using var view = tensor.View<byte>();
        view[1, (Count / 2) - 1] = 9;
        Items<byte>([0, 9], view.AsSpan(Count - 2).ToArray());
        Equal(9, ((byte*)memory)[Count - 1]);
        Refused(TooLarge, "pass a start and a length", () => view.AsSpan());
        Refused(TooLarge, "for an array", () => tensor.ToArray<byte>());
        Refused(OutOfBounds, "destination has 1", () => tensor.CopyTo(new byte[1]));
    }

    public static void ReadOnlyIsHonoured()
    {
        ReadOnlyMemory<int> constant = new[] { 0, 1 };
        foreach (var tensor in new[] { Tensor.FromBuffer(constant), Producer.Counting(2).Import(1) })
        {
            using var view = tensor.View<int>();
            Equal(1, view.AsReadOnlySpan()[1]);
            Refused(ReadOnly, "read-only int32[2]", () => view[0] = 1);
            Refused(ReadOnly, "read-only int32[2]", () => view.AsSpan());
            Refused(ReadOnly, "use ToRaw", () => tensor.ToLegacyRaw());
            Equal(1ul, tensor.ToRaw()->Flags);
        }

        using var writable = Producer.Counting(2).Import().View<int>();
        writable.AsSpan().Fill(5);
        Equal(5, writable[0]);
    }

    public static void ALegacyImportIsWritableOnRequest()
    {
        using var tensor = Tensor.FromLegacyRaw(Producer.Counting(2).Legacy());
        True(tensor.IsReadOnly);
        Equal(1ul, tensor.ToRaw()->Flags);
        True(!Tensor.FromLegacyRaw(Producer.Counting(2).Legacy(), writable: true).IsReadOnly);
    }

    public static void AnExportIsCurrentAndNoLongerACopy()
    {
        var managed = Producer.Counting(2, 3).Import(flags: 2).ToRaw();
        Equal((1u, DLPackConstants.MinorVersion, 0ul), (managed->Version.Major, managed->Version.Minor, managed->Flags));
        Equal(3, managed->DlTensor.Strides[0]);
    }

    public static void AnOffsetIsFoldedIntoAddressesButNotHandles()
    {
        foreach ((string device, long data, ulong offset) in new[] { ("cuda:1", 4104L, 0ul), ("opencl:0", 4096L, 8ul) })
        {
            var metadata = new TensorMetadata(DLDataType.Float32, [4, 2], device: DLDevice.Parse(device));
            using var tensor = Tensor.FromPointer((void*)4096, metadata, null, byteOffset: 8);
            DLTensor* exported = &tensor.ToLegacyRaw()->DlTensor;
            Equal((data, offset), ((long)exported->Data, exported->ByteOffset));
            Equal(metadata, TensorMetadata.FromRaw(exported));
            Refused(WrongDevice, $"got float32[4, 2] on {device}", () => tensor.View<float>());
            Refused(WrongDevice, device, () => tensor.ToArray<float>());
            Refused(WrongDevice, device, () => tensor.CopyTo(new byte[32]));
        }
    }

    public static void UnknownValuesAreHeldAndPrinted()
    {
        var producer = Producer.Counting(2);
        producer.Description.Dtype.Code = (DLDataTypeCode)99;
        Refused(Mismatch, "got dtype(99, 32, 1)[2] on cpu", () => producer.Import().View<int>());

        var elsewhere = Producer.Counting(2);
        elsewhere.Description.Device = new((DLDeviceType)99, 3);
        using var again = Tensor.FromRaw(elsewhere.Import().ToRaw());
        Refused(WrongDevice, "int32[2] on device(99):3", () => again.View<int>());

        var pinned = Producer.Counting(2);
        pinned.Description.Device = DLDevice.Parse("cuda_host");
        Items([0, 1], pinned.Import().ToArray<int>());
    }

    public static void AnOddByteNeverBecomesABool()
    {
        using var tensor = Tensor.FromBuffer(new byte[] { 0, 1, 2 }, dtype: DLDataType.Bool);
        using var view = tensor.View<bool>();
        True(view[2].Equals(view[1]));
        True(tensor.ToArray<bool>().AsSpan().SequenceEqual([false, true, true]));
        Refused(InvalidValue, "element 2", () => view.AsSpan(1));
        Refused(Mismatch, "expected uint8[3] on cpu, got bool[3]", () => tensor.View<byte>());
    }

    public static void AMisalignedBufferIsReadButNotExported()
    {
        Memory<byte> bytes = Enumerable.Repeat((byte)1, 32).ToArray();
        using var odd = Tensor.FromBuffer(bytes[1..9], dtype: DLDataType.Int32);
        Items([0x01010101, 0x01010101], odd.ToArray<int>());
        Refused(Misaligned, "int32[2] on cpu at a multiple of 4", () => odd.ToRaw());
        Refused(Misaligned, "use ToArray", () => odd.ToLegacyRaw());
        Refused(Misaligned, "of 8", () => Tensor.FromBuffer(bytes, [1], [1], 4, DLDataType.Complex128).ToRaw());
        Tensor[] exportable =
        [
            Tensor.FromPointer(odd.Data, odd.Metadata, null),
            Tensor.FromBuffer(bytes[4..12], dtype: DLDataType.Complex64),
            Tensor.FromBuffer(bytes[1..5], dtype: DLDataType.Parse("uint8x4")),
            Tensor.FromBuffer(bytes[1..1], dtype: DLDataType.Int32),
        ];
        Array.ForEach(exportable, it => True(it.Data == Tensor.FromRaw(Tensor.FromRaw(it.ToRaw()).ToRaw()).Data));
    }

    public static void SubByteElementsAreCopiedAsBytes()
    {
        byte[] bytes = [0x21, 0x03];
        byte[] copy = new byte[2];
        Tensor.FromBuffer(bytes, [3], dtype: DLDataType.Float4E2m1fn).CopyTo(copy);
        Items(bytes, copy);
        using Tensor gapped = Tensor.FromBuffer(bytes, [2], [2], dtype: DLDataType.Float4E2m1fn);
        Refused(NotContiguous, "[2]", () => gapped.CopyTo(copy));

        var producer = Producer.Counting(3);
        producer.Description.Dtype = DLDataType.Float4E2m1fn;
        using var padded = producer.Import(flags: 4);
        Equal(3, padded.ToArray<byte>(padded.Dtype).Length);
        Refused(Unsupported, "padded", () => padded.ToLegacyRaw());
    }

    public static void MetadataIsCompared()
    {
        static TensorMetadata Floats(long[] shape, long[]? strides = null) => new(DLDataType.Float32, shape, strides);
        Equal(Floats([2, 1, 3]), Floats([2, 1, 3], [3, -77, 1]));
        Equal(Floats([0, 3]).GetHashCode(), Floats([0, 3], [0, 0]).GetHashCode());
        TensorMetadata[] others =
        [
            Floats([3, 2]),
            Floats([2, 3, 1]),
            Floats([2, 3], [1, 2]),
            new(DLDataType.Int32, [2, 3]),
            new(DLDataType.Float32, [2, 3], device: DLDevice.Parse("cpu:1")),
        ];
        True(!others.Contains(Floats([2, 3])));

        var found = new TensorMetadata(DLDataType.Int64, [4, 2], device: DLDevice.Parse("cuda"));
        found.Check(DLDataType.Int64, [-1, 2]);
        Refused(Mismatch, "int64[?] on cuda:0", () => found.Check(shape: [-1]));
        Refused(Mismatch, "int64[4, 3]", () => found.Check(shape: [4, 3]));
        Refused(WrongDevice, "int64[4, 2] on cpu", () => found.Check(device: DLDevice.Cpu));
        Refused(
            Mismatch,
            "expected float32[?, 3] on cpu, got int64[4, 2] on cuda:0",
            () => found.Check(DLDataType.Float32, [-1, 3], DLDevice.Cpu));
    }
}
