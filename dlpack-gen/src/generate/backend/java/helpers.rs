//! The classes that go into the package beside the constants and layouts.

use std::sync::LazyLock;

use askama::Template;
use dlpack_convention::ERROR_BYTES;

use super::doc;
use crate::model::interface::Status;

/// It has no `Kind`, because Java throws `IllegalStateException` for the use of what is closed.
const RELEASED: i32 = dlpack_convention::Status::Released as i32;

/// Each file's name and text.
pub(super) static HELPERS: LazyLock<Vec<(&str, &str)>> =
    LazyLock::new(|| [WRITTEN, &[("TensorException.java", EXCEPTION.as_str())]].concat());

static EXCEPTION: LazyLock<String> = LazyLock::new(|| {
    let mut kinds = Status::all();
    kinds.retain(|status| status.value != RELEASED);
    Exception { kinds }.to_string() + "\n"
});

#[derive(Template)]
#[template(path = "java/TensorException.java.j2", escape = "none")]
struct Exception {
    kinds: Vec<Status>,
}

/// Wrappers may use those whose names start with `Native`.
const WRITTEN: &[(&str, &str)] = helpers!(
    "java":
    "DLDataType.java",
    "DLDevice.java",
    "ElementTypes.java",
    "GrowthLimit.java",
    "HeapCopies.java",
    "MemoryPressure.java",
    "NativeArguments.java",
    "NativeCall.java",
    "NativeEnum.java",
    "NativeFunction.java",
    "NativeHandle.java",
    "NativeHolds.java",
    "NativeLibrary.java",
    "NativeLoader.java",
    "NativeNumber.java",
    "NativeResult.java",
    "NativeTensor.java",
    "NativeText.java",
    "PendingCloses.java",
    "PerThread.java",
    "ProcessMemory.java",
    "Tensor.java",
    "TensorArrays.java",
    "TensorCleanup.java",
    "TensorData.java",
    "TensorElements.java",
    "TensorExchange.java",
    "TensorExports.java",
    "TensorLike.java",
    "TensorLoan.java",
    "TensorMetadata.java",
    "TensorNative.java",
    "TensorOverlap.java",
    "TensorOwner.java",
    "TensorSources.java",
    "TensorStructs.java",
    "TensorText.java",
    "TensorView.java",
);
