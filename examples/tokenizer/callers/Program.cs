using var gpt2 = new Tokenizer();
string[] texts = ["Hello world!", "Arrays"];
using var batch = gpt2.Encode(texts);
uint[][] ids = [.. batch.Ids.ToArray<uint>().Chunk((int)batch.Ids.Shape[1])];

for (int row = 0; row < texts.Length; row++)
{
    var pieces = batch.Offsets[row].Select(it => $"[{texts[row][it.Start..it.End]}]");
    Console.WriteLine($"{string.Join(" ", ids[row])} {string.Join(" ", pieces)}");
}
Console.WriteLine(gpt2.Decode(ids[0]));
