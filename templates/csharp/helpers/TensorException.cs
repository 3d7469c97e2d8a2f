#nullable enable

using System;

namespace DLPack;

/// <summary>Why a tensor was refused or a call failed. The message says what came and what was expected.</summary>
public class TensorException : Exception
{
    // The message without its place, if it has one.
    private string? _reason;

    internal TensorException(TensorErrorKind kind, string message)
        : base(message)
    {
        Kind = kind;
    }

    /// <summary>For a library's own error, which has the kind and the message of the failed call.</summary>
    protected TensorException(TensorException failure)
        : this(failure.Kind, failure.Message)
    {
    }

    /// <summary>The class of this error.</summary>
    public TensorErrorKind Kind { get; }

    internal TensorException InArgument(string name) =>
        new(Kind, $"argument `{name}`: {Message}") { _reason = Message };

    internal TensorException InResult() => new(Kind, $"the result: {Message}") { _reason = Message };

    /// <summary>The same refusal, for a caller that knows better where the value is.</summary>
    internal TensorException MovedTo(string place) =>
        new(Kind, $"{place}: {_reason ?? Message}") { _reason = _reason ?? Message };
}
