//! `verify` with an interface file.

use super::{ONE_TARGET, edited, findings};
use crate::interface::WAV;
use crate::support::{Run, Sandbox};

pub(super) const HEADER: &str = include_str!("../../../examples/wav/wav.h");

pub(super) fn project(header: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("wav.h", header).write("wav.toml", WAV);
    sandbox.write(
        "dlpack/dlpack.h",
        include_str!("../../../bindings/c/dlpack/dlpack.h"),
    );
    sandbox
}

fn verify(header: &str, arguments: &str) -> Run {
    project(header).run(&format!(
        "verify --interface wav.toml --header wav.h {arguments}"
    ))
}

#[test]
#[ignore = "needs libclang"]
fn each_mutation_of_the_header_is_reported() {
    const LEVEL: &str = "int32_t channel, wav_measure measure";
    for (old, new, expected) in [
        (
            "int32_t channel,",
            "int64_t channel,",
            "wrong-signature wav_level.channel",
        ),
        (
            "int32_t channel,",
            "uint32_t channel,",
            "wrong-signature wav_level.channel",
        ),
        (
            "float gain",
            "double gain",
            "wrong-signature wav_amplify.gain",
        ),
        (
            "uint32_t* sample",
            "uint16_t* sample",
            "wrong-signature wav_decode.sample_rate",
        ),
        (
            "uint32_t* sample_rate",
            "uint32_t sample_rate[2]",
            "wrong-signature wav_decode.sample_rate",
        ),
        (
            LEVEL,
            "wav_measure measure, int32_t channel",
            "wrong-signature wav_level",
        ),
        (
            LEVEL,
            "int32_t measure, int32_t channel",
            "wrong-signature wav_level",
        ),
        (LEVEL, "int32_t channel", "wrong-signature wav_level"),
        (
            "wav_level(const ",
            "wav_level(",
            "wrong-signature wav_level.samples",
        ),
        (
            "wav_amplify(",
            "wav_amplify(const ",
            "wrong-signature wav_amplify.samples",
        ),
        (
            "peaks(const ",
            "peaks(",
            "wrong-signature wav_meter_peaks.self",
        ),
        (
            "DLManagedTensor*",
            "DLManagedTensorVersioned*",
            "wrong-signature wav_decode.returns",
        ),
        (
            "bool wav_meter_add",
            "int wav_meter_add",
            "wrong-signature wav_meter_add.returns",
        ),
        (
            "float gain",
            "float gain, ...",
            "wrong-signature wav_amplify",
        ),
        (
            "free(wav_meter*",
            "free(wav_meter**",
            "wrong-signature wav_meter_free",
        ),
        ("wav_amplify(", "wav_boost(", "missing-item wav_amplify"),
        (
            "wav_meter_free(",
            "wav_meter_drop(",
            "missing-item wav_meter_free",
        ),
        ("WAV_MEAN = 1", "WAV_MEAN = 2", "wrong-value WAV_MEAN"),
        (", WAV_MEAN = 1", "", "missing-item WAV_MEAN"),
        (
            "WAV_MEAN = 1",
            "WAV_MEAN = 1, WAV_RMS",
            "missing-members wav_measure",
        ),
    ] {
        let arguments = format!("{ONE_TARGET} --format json --deny warnings");
        let run = verify(&edited(HEADER, &[(old, new)]), &arguments).exits(1);
        assert_eq!(findings(&run), [expected], "{new}");
    }
}

#[test]
#[ignore = "needs libclang"]
fn each_mutation_of_a_struct_or_an_array_is_reported() {
    const FIELDS: &str = "int64_t start;\n  int64_t end;";
    const GAINS: &str = "const float* gains, size_t gain_count";
    for (old, new, expected) in [
        (
            "int64_t start;",
            "int32_t start;",
            "field-type wav_range.start",
        ),
        (
            "int64_t start;",
            "uint64_t start;",
            "field-type wav_range.start",
        ),
        (
            "int64_t start;",
            "int64_t* start;",
            "field-type wav_range.start",
        ),
        (
            "float magnitude;",
            "float magnitude[2];",
            "field-type wav_peak.magnitude",
        ),
        (
            "int32_t channel;",
            "int32_t channel : 8;",
            "field-type wav_peak.channel",
        ),
        (
            FIELDS,
            "int64_t end;\n  int64_t start;",
            "field-order wav_range.end",
        ),
        (FIELDS, "int64_t start;", "missing-field wav_range.end"),
        (
            "float magnitude;",
            "float magnitude, gain;",
            "extra-field wav_peak.gain",
        ),
        (
            "} wav_peak;",
            "} __attribute__((packed)) wav_peak;",
            "wrong-layout wav_peak",
        ),
        (
            "} wav_range;",
            "} __attribute__((aligned(16))) wav_range;",
            "wrong-layout wav_range",
        ),
        (
            "struct {\n  int64_t start",
            "union {\n  int64_t start",
            "missing-item wav_range",
        ),
        (
            "wav_range range,",
            "const wav_range* range,",
            "wrong-signature wav_find_peak.range",
        ),
        (
            "wav_range range,",
            "wav_peak range,",
            "wrong-signature wav_find_peak.range",
        ),
        (
            "wav_peak* peak",
            "const wav_peak* peak",
            "wrong-signature wav_find_peak.peak",
        ),
        (
            "wav_peak* peak",
            "wav_peak peak[2]",
            "wrong-signature wav_find_peak.peak",
        ),
        (
            "const float* gains",
            "const double* gains",
            "wrong-signature wav_balance.gains",
        ),
        (
            "const float* gains",
            "float* gains",
            "wrong-signature wav_balance.gains",
        ),
        (
            "const float* gains",
            "float gains",
            "wrong-signature wav_balance.gains",
        ),
        (
            "const float* gains",
            "const float gains[2]",
            "wrong-signature wav_balance.gains",
        ),
        (
            "size_t gain_count",
            "int gain_count",
            "wrong-signature wav_balance.gain_count",
        ),
        (
            "size_t gain_count",
            "size_t* gain_count",
            "wrong-signature wav_balance.gain_count",
        ),
        (
            GAINS,
            "size_t gain_count, const float* gains",
            "wrong-signature wav_balance",
        ),
        (GAINS, "const float* gains", "wrong-signature wav_balance"),
        (
            "float* bins",
            "const float* bins",
            "wrong-signature wav_envelope.bins",
        ),
        (
            "float* bins",
            "float** bins",
            "wrong-signature wav_envelope.bins",
        ),
        (
            "uint16_t bin_count",
            "int16_t bin_count",
            "wrong-signature wav_envelope.bin_count",
        ),
    ] {
        let arguments = format!("{ONE_TARGET} --format json");
        let run = verify(&edited(HEADER, &[(old, new)]), &arguments).exits(1);
        assert_eq!(findings(&run), [expected], "{new}");
    }
}

#[test]
#[ignore = "needs libclang"]
fn mutations_of_handles_and_callbacks_are_reported() {
    const KINDS: &str = include_str!("../../../tests/export/plain/kinds.h");
    let header = edited(
        KINDS,
        &[
            ("typedef int32_t kinds_slot;", "typedef int64_t kinds_slot;"),
            (
                "pipe_close(kinds_pipe* pipe)",
                "pipe_close(kinds_pipe pipe)",
            ),
            ("uint32_t lists;", "uint32_t lists, probes;"),
            ("(*function)(double)", "(*function)(float)"),
            ("const float xyz[3]", "const float xyz[4]"),
            ("report_free(kinds_report*", "report_free(kinds_point*"),
        ],
    );
    let sandbox = project(&header);
    sandbox.write(
        "wav.toml",
        include_str!("../../../tests/export/plain/kinds.toml"),
    );
    let verify = format!("verify --interface wav.toml --header wav.h {ONE_TARGET} --format json");
    let found = findings(&sandbox.run(&verify).exits(1));
    for expected in [
        "wrong-signature kinds_slot",
        "wrong-signature kinds_pipe_close",
        "extra-field kinds_params.probes",
        "wrong-signature kinds_apply.function",
        "wrong-signature kinds_norm1.xyz",
        "wrong-signature kinds_report_free",
    ] {
        assert!(
            found.iter().any(|it| it == expected),
            "{expected} in {found:?}"
        );
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_finding_names_its_targets_and_its_line() {
    verify(HEADER, "")
        .exits(0)
        .says("12 functions against wav.h on 8 targets");
    let run = verify(
        &edited(HEADER, &[("int64_t wav_amplify", "long wav_amplify")]),
        "",
    )
    .exits(1);
    let run = run.says("is `i32`, expected `i64` (on x86_64-pc-windows-msvc, i686");
    run.says("long wav_amplify(DLTensor*").says("1 error,");
}

#[test]
#[ignore = "needs libclang"]
fn other_spellings_agree() {
    let header = edited(
        HEADER,
        &[
            (
                "#include <stdint.h>",
                "#include <stdint.h>\n#include <stdio.h>\ntypedef float level;",
            ),
            ("float gain", "const level factor"),
            ("wav_measure measure", "int"),
            ("uint32_t* sample_rate", "uint32_t sample_rate[1]"),
            ("const char* path", "const char path[]"),
            (
                "#ifdef __cplusplus\nextern \"C\" {\n#endif",
                "extern \"C\" {",
            ),
        ],
    );
    verify(&header, &format!("{ONE_TARGET} --deny warnings")).exits(0);
    let mangled = edited(&header, &[("extern \"C\" {", "extern \"C++\" {")]);
    verify(&mangled, ONE_TARGET)
        .exits(1)
        .says("`wav_level` is `mangled fn(");
}

#[test]
#[ignore = "needs libclang"]
fn the_fixture_for_holds_agrees_with_its_header() {
    let sandbox = project(include_str!("../../../tests/export/plain/holding.h"));
    sandbox.write(
        "wav.toml",
        include_str!("../../../tests/export/plain/holding.toml"),
    );
    let verify = format!("verify --interface wav.toml --header wav.h {ONE_TARGET} --deny warnings");
    sandbox.run(&verify).exits(0).says("29 functions");
}
