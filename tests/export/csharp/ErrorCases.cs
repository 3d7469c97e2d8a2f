using System;
using static Check;
using static Fixture;
using static Report;

/// <summary>A class with properties and saving, and its error enum.</summary>
static class ErrorCases
{
    public static void Run()
    {
        using Shelf shelf = new(), empty = new(), wide = new(9, new Options(LeafSize: 2));
        shelf.Put("ab");
        shelf.Put("c");
        Case("properties", () => [shelf.Width, shelf.Count, $"{shelf}", wide.Options?.LeafSize]);
        Case("saved", () =>
        {
            using var loaded = Shelf.FromBytes(shelf.ToBytes());
            return [$"{loaded}", loaded.Width];
        });
        Does("error_message", () => shelf.Put("lengthy"));
        Case("error_fields", () =>
        {
            var width = Throws<ShelfError.Width>(() => shelf.Put("lengthy"));
            var missing = Throws<ShelfError.Missing>(() => shelf.Find("x"));
            return [width.GetType().Name, width.Expected, width.Got, missing.GetType().Name, missing.Value];
        });
        Case("error_without_fields", () => [
            Throws<ShelfError>(() => empty.Find("x")).GetType().Name,
            Throws<ShelfError>(() => Shelf.FromBytes([])).GetType().Name]);
        Case("error_with_tensor", () =>
        {
            var taken = Throws<ShelfError.Taken>(() => shelf.Put("c"));
            return [taken.Message_, $"{taken.Status}:", taken.Status!.ToArray<float>(), LiveAfter(taken.Dispose)];
        });
        shelf.Dispose();
        Does("untyped_beside_typed", () => shelf.Put("a"));
    }
}
