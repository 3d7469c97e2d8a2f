using System;
using System.Linq;
using System.Threading;
using DLPack;
using static Check;
using static DLPack.TensorErrorKind;
using static Holding;
using Index = Holding.Index;

/// <summary>Objects that point into each other and into their arguments, and arguments that share memory.</summary>
static class HoldingTests
{
    public static void AResultHoldsAForgottenReceiver()
    {
        using (Stream stream = Apart(() => new Context().Stream()))
        {
            Collect();
            Equal((4, 2), (stream.Size(), Live()));
        }

        NothingIsLeft();
    }

    public static void EachKindOfResultHoldsAClosedArgument()
    {
        Func<Context, IDisposable>[] ways =
        [
            context => context.Stream(),
            context => context.Values(),
            context => new Stream(context),
            context => context.Open().Item1,
            context => context.Open().Item2,
        ];
        foreach (var make in ways)
        {
            var context = new Context();
            IDisposable result = Apart(() => make(context));
            context.Dispose();
            Collect();
            Equal(2, Live());
            Throws<ObjectDisposedException>(() => context.Name());
            result.Dispose();
            NothingIsLeft();
        }
    }

    public static void AnIndependentOrCopiedResultHoldsNothing()
    {
        var context = new Context();
        (Context copy, Tensor values, string name) = (context.Copy(), context.Peek(), context.Name());
        context.Dispose();
        Equal((1, "context"), (Live(), name));
        Items([1, 2, 3, 4], values.ToArray<float>());
        copy.Dispose();
        NothingIsLeft();
    }

    public static void AnObjectHoldsTensorsTextAndObjects()
    {
        Tensor first = Ones(2), second = Ones(3);
        var index = new Index(first);
        Refused(Failed, "returned 1", () => index.Add(second, 1));
        index.Add(Tensor.FromBuffer(new[] { 10f }), 0);
        index.SetLabel("été");
        index.Attach(Apart(() => new Context().Stream()));
        first.Dispose();
        second.Dispose();
        Collect();
        Equal((15, "été", 5), (index.Sum(), index.Label(), Live()));
        index.Dispose();
        new Index().Dispose();
        NothingIsLeft();
    }

    public static void ATensorHoldsATensor()
    {
        Tensor rows = Ones(2), view = View(rows);
        rows.Dispose();
        Items([1, 1], view.ToArray<float>());
        view.Dispose();
        NothingIsLeft();
    }

    public static void ARefusedArgumentIsNotHeld()
    {
        int releases = 0;
        using (var index = new Index())
        {
            using (var wrong = Tensor.FromBuffer(new int[1], release: () => releases++))
            {
                Refused(Mismatch, "argument `rows`", () => index.Add(wrong, 0));
            }

            Equal(1, releases);
            Refused(Malformed, "argument `rows`", () => index.Add(null!, 0));
            Refused(InvalidValue, "argument `label`", () => index.SetLabel("a\0"));
        }

        NothingIsLeft();
    }

    public static void ALongChainIsReleasedOnASmallStack()
    {
        Stream last = Apart(() => Enumerable.Range(0, 100_000).Aggregate(new Context().Stream(), (stream, _) =>
        {
            using (stream)
            {
                return Join(stream, stream);
            }
        }));
        Collect();
        var thread = new Thread(last.Dispose, maxStackSize: 256 << 10);
        thread.Start();
        thread.Join();
        NothingIsLeft();
    }

    public static void OverlapWithAWrittenArgumentIsRefused()
    {
        float[] values = [1, 2, 3, 4];
        Tensor Every(long stride, long offset) => Tensor.FromBuffer(values, [2], [stride], offset);
        const string words = "argument `sum`: may share memory with `right`, and the function can change one of them";
        Refused(Overlap, words, () => Add(new float[4], values, values));
        Refused(Overlap, "`left`", () => Add(values.AsSpan(0, 2), new float[2], values.AsMemory(1, 2)));
        Refused(Overlap, "`left`", () => Add(Every(-2, 2), new float[2], Every(3, 0)));
        Refused(Overlap, "with strides [0], which may reach an element twice", () => Fill(Every(0, 0), 9));
        Items([1, 2, 3, 4], values);

        Add(values.AsSpan(0, 2), values.AsSpan(0, 2), values.AsSpan(2));
        Items([1, 2, 2, 4], values);
        Add(Every(2, 0), Every(0, 0), Every(-2, 3));
        Items([1, 3, 2, 2], values);
        Add(values, values, values.AsSpan(1, 0));
        Negate(values, values);
        Items([-1, -3, -2, -2], values);
    }

    public static void NoSharedElementGoesUnnoticed()
    {
        float[] values = new float[7];
        var layouts = (
            from offset in Enumerable.Range(0, values.Length)
            from stride in new[] { -3, -2, -1, 1, 2, 3 }
            from length in Enumerable.Range(1, 3)
            let places = Enumerable.Range(0, length).Select(at => offset + (at * stride)).ToArray()
            where places.All(place => place >= 0 && place < values.Length)
            select (Places: places, Tensor: Tensor.FromBuffer(values, [length], [stride], offset))).ToList();
        foreach (var read in layouts)
        {
            foreach (var written in layouts.Where(it => it.Places.Intersect(read.Places).Any()))
            {
                Refused(Overlap, "`left`", () => Add(read.Tensor, new float[1], written.Tensor));
            }
        }
    }

    public static void CarelessUseReleasesEverythingOnceAndInOrder()
    {
        Shelf<Context> contexts = new(() => new Context());
        Shelf<Stream> streams = new(() => new Context().Stream());
        Shelf<Tensor> tensors = new(() => Ones(4));
        Shelf<Index> indexes = new(() => new Index());
        Action<Random> Changing(Action<Index, Random> change) => random =>
        {
            Index index = indexes.Any(random);
            lock (index)
            {
                change(index, random);
            }
        };
        Careless.Run(
            5000,
            contexts.Replace,
            contexts.Close,
            streams.Close,
            tensors.Replace,
            tensors.Close,
            indexes.Close,
            random => streams.Put(random, new Stream(contexts.Any(random))),
            random => streams.Put(random, Join(streams.Any(random), streams.Any(random))),
            random => tensors.Put(random, contexts.Any(random).Open().Item2),
            random => tensors.Put(random, View(tensors.Any(random))),
            random => indexes.Put(random, Build(contexts.Any(random), tensors.Any(random))),
            Changing((index, random) => index.Add(tensors.Any(random), 0)),
            Changing((index, random) => index.Attach(streams.Any(random))),
            Changing((index, random) => index.SetLabel($"label {random.Next()}")),
            random => True(indexes.Any(random).Sum() >= 0),
            random => Equal(4, streams.Any(random).Size()),
            random => Equal("context", contexts.Any(random).Name()),
            random => Equal(4, contexts.Any(random).Peek().ToArray<float>()[3]),
            random => Equal(1, tensors.Any(random).View<float>()[0]));
        contexts.ForgetAll();
        streams.ForgetAll();
        tensors.ForgetAll();
        indexes.ForgetAll();
        Collect();
        NothingIsLeft();
    }

    static void NothingIsLeft() => Equal((0, 0, ""), (Live(), Faults(), FirstFault()));
}
