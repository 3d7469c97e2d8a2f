using DLPack;
using static Fixture;
using static Report;

/// <summary>Numbers, text, enums, options, tuples, failures and names.</summary>
static class ValueCases
{
    public static void Run()
    {
        Case("signed_limits", () => [
            EchoI8(sbyte.MinValue), EchoI16(short.MinValue), EchoI32(int.MinValue), EchoI64(long.MinValue),
            EchoIsize(nint.MinValue)]);
        Case("unsigned_limits", () => [
            EchoU8(byte.MaxValue), EchoU16(ushort.MaxValue), EchoU32(uint.MaxValue), EchoU64(ulong.MaxValue),
            EchoUsize(nuint.MaxValue)]);
        Does("negative_count", () => EchoUsize(-1));
        Case("floats", () => [EchoF32(1.5f), EchoF64(-0.25)]);
        Case("bools", () => [EchoBool(true), EchoBool(false)]);

        Case("text", () => [EchoText("naïve 漢字 🦀")]);
        Case("empty_text", () => [EchoText("").Length]);
        Case("optional_text", () => [Greet("Ada"), Greet("Ada", "hi")]);
        Case("optional_text_result", () => [EchoOptionalText("a"), EchoOptionalText(null)]);
        Does("null_text", () => EchoText(null!));
        Case("zero_in_text", () => [EchoText("a\0b") == "a\0b"]);
        Does("lone_surrogate", () => EchoText("\ud800"));
        Case("zero_in_result", () => [Character(0)?.Length]);

        Case("enums", () => [EchoRounding(Rounding.Down), EchoRounding(Rounding.Nearest), EchoRounding(Rounding.Up)]);
        Does("unknown_enum", () => EchoRounding((Rounding)3));
        Case("optional_scalars", () => [
            EchoOptionalU8(0), EchoOptionalU8(null), EchoOptionalBool(false), EchoOptionalBool(null),
            EchoOptionalRounding(Rounding.Up), EchoOptionalRounding(null)]);
        Case("optional_tuple", () => [Divide(7, 2)?.Item1, Divide(7, 2)?.Item2, Divide(7, 0)]);
        Case("mixed_tuple", () =>
        {
            var (one, two, truth, three, four, (rounding, none)) = Mixed();
            return [one, two, truth, three, four, rounding, none];
        });

        Does("no_error", () => Fail("x", 0));
        Does("own_error", () => Fail("naïve", 1));
        Case("long_error", () => [Check.Throws<TensorException>(() => Fail("é", 1000)).Message.Length]);
        Does("panic", () => Explode("boom"));

        Case("keywords", () => [Switch(@class: 1, @in: 2, 3, @params: 4, 5, 6, 7, 8, Keyword.None)]);
        Case("taken_names", () =>
        {
            using var it = new Awkward();
            return [it.Close(), it.Dispose_(), it.Free(), it.Delete(1, 3), it.Wait(), it.Awkward_(), $"{it}"];
        });
    }
}
