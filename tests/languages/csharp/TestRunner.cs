using System;
using System.Globalization;
using System.Linq;
using System.Reflection;

static class TestRunner
{
    /// <summary>Runs each public static method of the classes named *Tests. Returns the exit status.</summary>
    /// <remarks>With <paramref name="classes"/>, it looks only at those.</remarks>
    public static int Run(string title, Type[]? classes = null)
    {
        var tests = (classes ?? typeof(TestRunner).Assembly.GetTypes())
            .Where(type => type.Name.EndsWith("Tests"))
            .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
            .ToList();
        int failed = tests.Count(test => !Passes(test));
        Console.WriteLine($"{title}: {tests.Count - failed} passed, {failed} failed");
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
