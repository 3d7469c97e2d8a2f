System.Console.WriteLine(Portable.Run());
