using System;
using System.Globalization;
using System.Linq;
using System.Reflection;
using DLPack;

/// <summary>Runs each public static method of the classes named *Tests, from the repository's root.</summary>
static unsafe class Program
{
    static int Main(string[] arguments)
    {
        if (arguments is [var ending])
        {
            var tensor = Tensor.FromBuffer(new float[4], release: () => Console.WriteLine("the runtime was entered"));
            var managed = tensor.ToRaw();
            tensor.Dispose();
            Probe.DeleteAtExit(managed, &managed->Deleter);
            if (ending == "exit-while-exported")
            {
                Environment.Exit(0);
            }

            return 0;
        }

        var tests = typeof(Program).Assembly.GetTypes()
            .Where(type => type.Name.EndsWith("Tests"))
            .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
            .ToList();
        int failed = tests.Count(test => !Passes(test));
        Console.WriteLine($"C#: {tests.Count - failed} passed, {failed} failed");
        return failed == 0 && tests.Count > 0 ? 0 : 1;
    }

    static bool Passes(MethodInfo test)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        try
        {
            test.Invoke(null, null);
            return true;
        }
        catch (TargetInvocationException failure)
        {
            Console.WriteLine($"FAILED {test.Name}: {failure.InnerException}");
            return false;
        }
    }
}
