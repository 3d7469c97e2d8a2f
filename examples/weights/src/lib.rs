//! Loads a safetensors file with no copy.

#[pyo3::pymodule]
mod weights {
    use std::{collections::BTreeMap, fs::File, path::PathBuf};

    use dlpack_core::{Layout, Tensor, abi::DLDataType};
    use pyo3::{exceptions::PyValueError, prelude::*};
    use safetensors::{Dtype, SafeTensors};

    /// Each tensor by its name. The file must not change while one of them lives.
    #[pyfunction]
    fn load(path: PathBuf) -> PyResult<BTreeMap<String, Tensor>> {
        // The mapping is private, so that PyTorch can share it with `copy=False` and still write.
        // SAFETY: the caller is told not to change the file.
        let map = unsafe { memmap2::MmapOptions::new().map_copy(&File::open(path)?) }?;
        let bytes = bytes::Bytes::from_owner(map);
        let file = SafeTensors::deserialize(&bytes).map_err(invalid)?;
        let mut tensors = BTreeMap::new();
        for (name, view) in file.iter() {
            let layout = Layout::from_extents(view.shape()).with_dtype(dtype(view.dtype())?);
            let data = bytes.slice_ref(view.data());
            let tensor = Tensor::from_buffer(data, layout.copy_if_misaligned())?;
            tensors.insert(name.into(), tensor);
        }
        Ok(tensors)
    }

    fn dtype(stored: Dtype) -> PyResult<DLDataType> {
        Ok(match stored {
            Dtype::BOOL => DLDataType::BOOL,
            Dtype::U8 => DLDataType::UINT8,
            Dtype::I32 => DLDataType::INT32,
            Dtype::I64 => DLDataType::INT64,
            Dtype::BF16 => DLDataType::BFLOAT16,
            Dtype::F16 => DLDataType::FLOAT16,
            Dtype::F32 => DLDataType::FLOAT32,
            other => return Err(invalid(format!("cannot load the dtype {other}"))),
        })
    }

    fn invalid(reason: impl ToString) -> PyErr {
        PyValueError::new_err(reason.to_string())
    }
}
