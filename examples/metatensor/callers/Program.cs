using DLPack;

using var first = new Metatensor.Labels("first.mts");
using var second = Metatensor.LabelsFromBytes(File.ReadAllBytes("second.mts"));

using Tensor rows = first.Values();
var places = new long[rows.Shape[0]];
using (var common = first.Intersection(second, places))
{
    Metatensor.Save("both.mts", common);
}
using var both = new Metatensor.Labels("both.mts");

Console.WriteLine(string.Join(" ", both.Names()));
using Tensor values = both.Values();
foreach (int[] row in values.ToArray<int>().Chunk((int)values.Shape[1]))
{
    Console.WriteLine($"{string.Join(" ", row)} is row {second.Position(row)} of the second");
}
Console.WriteLine($"places: {string.Join(" ", places)}");
using Tensor selected = first.Select(both, places.Length);
Console.WriteLine($"selected: {string.Join(" ", selected.ToArray<ulong>())}");

try
{
    first.Position(new[] { 1 });
}
catch (TensorException error)
{
    Console.WriteLine(error.Message);
}
