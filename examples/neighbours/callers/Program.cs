var options = new Neighbours.Options { Metric = Neighbours.Metric.Manhattan };
using var index = new Neighbours.Index(2, options);
index.Add(new float[,] { { 0, 0 }, { 3, 4 }, { 1, 1 } }, ["home", "shop", "park"]);
Console.WriteLine(index);

using var found = index.Search(new double[2], k: 2, filter: (_, label) => label != "home");
foreach (var (label, distance) in found.Labels.Zip(found.Distances.ToArray<double>()))
{
    Console.WriteLine($"{label} is {distance} away");
}

using var loaded = Neighbours.Index.FromBytes(index.ToBytes());
try
{
    loaded.Search(new double[3]);
}
catch (Neighbours.KnnError.Width error)
{
    Console.WriteLine($"{loaded.Count} points were saved, and have {error.Expected} coordinates");
}
