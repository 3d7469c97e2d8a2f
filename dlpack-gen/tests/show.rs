//! `dlpack-gen show`. docs/cli.md has more, which `docs` runs.

use crate::support::Sandbox;

#[test]
fn every_kind_of_name_is_found() {
    let sandbox = Sandbox::new();
    for (query, answer) in [
        ("13", "DLDeviceType 13 is kDLCUDAManaged"),
        ("0x23", "claimed by tvm"),
        ("tvm", "DLDeviceType 34 is kOpenGL"),
        ("-1", "DLDeviceType -1 has no name"),
        ("kDLGPU", "DLDeviceType 2 is kDLCUDA"),
        ("KDLVULKAN", "DLDeviceType 7 is kDLVulkan"),
        ("cuda_host", "formerly kDLCPUPinned"),
        ("bfloat16", "code 4 (kDLBfloat), 16 bits"),
        ("DLPACK_FLAG_BITMASK_IS_COPIED", "u64 = 2 (bit 1)"),
        ("DLDataTypeCode", "stored as u8"),
        ("DLContext", "DLDevice on x86_64-unknown-linux-gnu: size 8"),
        ("DLTensor.ctx", "offset 8, size 8"),
        (
            "DLPackCurrentWorkStream",
            "out_current_stream: *mut *mut void) -> c_int",
        ),
        ("", "DLPackExchangeAPI"),
    ] {
        sandbox.run(&format!("show {query}")).exits(0).says(answer);
    }
}

#[test]
fn a_near_miss_gets_a_suggestion() {
    let sandbox = Sandbox::new();
    sandbox
        .run("show DLTenzor")
        .exits(2)
        .says("did you mean `DLTensor`?");
    sandbox
        .run("show DLTensor --target i686-linux-gnu")
        .exits(2)
        .says("i686-unknown-linux-gnu");
}
