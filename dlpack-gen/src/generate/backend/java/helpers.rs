//! The classes that go into the package beside the constants and layouts.

use std::sync::LazyLock;

use askama::Template;
use dlpack_convention::{ERROR_BYTES, MOST_ITEMS};

use super::doc;
use crate::model::interface::Status;

/// It has no `Kind`, because Java throws `IllegalStateException` for the use of what is closed.
const RELEASED: i32 = dlpack_convention::Status::Released as i32;

/// Libraries that were packed at different times share one copy of the helpers. So what wrappers use of
/// them may only grow, and this goes up when it does.
pub(super) const REVISION: u32 = 2;

/// Each file's name and text.
pub(super) static HELPERS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let generated = [
        ("TensorConvention.java", CONVENTION.as_str()),
        ("TensorException.java", EXCEPTION.as_str()),
    ];
    [WRITTEN, &generated].concat()
});

static CONVENTION: LazyLock<String> = LazyLock::new(|| Convention.to_string() + "\n");

static EXCEPTION: LazyLock<String> = LazyLock::new(|| {
    let mut kinds = Status::all();
    kinds.retain(|status| status.value != RELEASED);
    Exception { kinds }.to_string() + "\n"
});

#[derive(Template)]
#[template(path = "java/Convention.java.j2", escape = "none")]
struct Convention;

#[derive(Template)]
#[template(path = "java/TensorException.java.j2", escape = "none")]
struct Exception {
    kinds: Vec<Status>,
}

/// Wrappers may use those whose names start with `Native`.
const WRITTEN: &[(&str, &str)] = helpers!(
    "java":
    "ArenaGuard.java",
    "DLDataType.java",
    "DLDevice.java",
    "ElementTypes.java",
    "GrowthLimit.java",
    "HeapCopies.java",
    "MemoryPressure.java",
    "NativeArguments.java",
    "NativeArray.java",
    "NativeCall.java",
    "NativeCallback.java",
    "NativeEnum.java",
    "NativeFunction.java",
    "NativeHandle.java",
    "NativeHolds.java",
    "NativeLength.java",
    "NativeLibrary.java",
    "NativeLoader.java",
    "NativeNumber.java",
    "NativePath.java",
    "NativeReader.java",
    "NativeRecords.java",
    "NativeRefusal.java",
    "NativeRelease.java",
    "NativeResult.java",
    "NativeTensor.java",
    "NativeText.java",
    "NativeUpcall.java",
    "NativeWriter.java",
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
    "TensorUpcall.java",
    "TensorView.java",
);
