//! Journeys that every back end must make. The tests of the real ones use this file too.

use dlpack_core::abi::{DLDataType, DLDevice};
use dlpack_core::{DeviceMemory, DeviceStorage, Layout, Tensor};

/// Long enough for strides that leave gaps of more than 64 KiB.
const LEN: usize = 100_000;

/// A layout over the `i32` values from 0 up, each of which is therefore its own position.
#[derive(Debug)]
pub struct Case {
    pub shape: &'static [i64],
    pub strides: &'static [i64],
    pub offset: usize,
}

const fn case(shape: &'static [i64], strides: &'static [i64], offset: usize) -> Case {
    Case {
        shape,
        strides,
        offset,
    }
}

pub const CONTIGUOUS: Case = case(&[3, 4], &[4, 1], 0);
pub const OFFSET: Case = case(&[3, 4], &[4, 1], 5);
pub const TRANSPOSED: Case = case(&[4, 3], &[1, 4], 0);
pub const FAR_APART: Case = case(&[2, 3], &[1, 40_000], 7);
pub const BROADCAST: Case = case(&[2, 3], &[0, 1], 1);

pub const CASES: &[Case] = &[
    CONTIGUOUS,
    OFFSET,
    TRANSPOSED,
    FAR_APART,
    BROADCAST,
    case(&[3, 4], &[4, -1], 3),
    case(&[3, 2], &[10, 2], 1),
    case(&[2, 1, 2, 2], &[-60_000, 99, 20_000, -3], 60_003),
    case(&[3, 3], &[1, 1], 0),
    case(&[], &[], 9),
    case(&[0, 3], &[3, 1], 0),
];

impl Case {
    pub fn values(&self) -> Vec<i32> {
        let mut positions = vec![self.offset as i64];
        for (&extent, &stride) in self.shape.iter().zip(self.strides) {
            let row = |start| (0..extent).map(move |index| start + index * stride);
            positions = positions.into_iter().flat_map(row).collect();
        }
        positions
            .into_iter()
            .map(|position| position as i32)
            .collect()
    }

    /// A read-only tensor with this very layout in the memory of `device`.
    pub fn on(&self, device: DLDevice) -> Tensor {
        let layout = Layout::new(self.shape).with_strides(self.strides);
        let values = Vec::from_iter(0..LEN as i32);
        laid_out(
            values,
            device,
            DLDataType::INT32,
            layout.with_offset(self.offset),
        )
    }

    #[track_caller]
    pub fn assert_in(&self, tensor: &Tensor) {
        assert_eq!(tensor.shape(), self.shape, "{self:?}");
        let on_host = tensor.copy_to_device(DLDevice::CPU).unwrap();
        assert_eq!(
            on_host.as_slice::<i32>().unwrap(),
            self.values(),
            "{self:?}"
        );
    }
}

/// Brings `values` to `device` as they are, and only then gives them a layout.
pub fn laid_out(
    values: Vec<i32>,
    device: DLDevice,
    dtype: DLDataType,
    layout: Layout<'_>,
) -> Tensor {
    struct Flat(Tensor);

    // SAFETY: the tensor is one compact axis of `i32`, and is never written to.
    unsafe impl DeviceStorage for Flat {
        type Item = i32;

        fn memory(&self) -> DeviceMemory {
            DeviceMemory::new(self.0.device(), self.0.data(), self.0.element_count())
        }
    }

    let shape = [values.len() as i64];
    let flat = Tensor::from_buffer(values, Layout::new(&shape)).unwrap();
    Tensor::from_buffer(
        Flat(flat.to_device(device).unwrap()),
        layout.with_dtype(dtype),
    )
    .unwrap()
}

/// Copies every layout from each of the CPU and `devices` to each, and then moves it through all.
pub fn visit(devices: [DLDevice; 2]) {
    let places = [devices[0], devices[1], DLDevice::CPU];
    for case in CASES {
        for source in places {
            let mut tensor = case.on(source);
            for target in places {
                let copy = tensor.copy_to_device(target).unwrap();
                assert_eq!(copy.device(), target);
                assert!(copy.is_copied() && !copy.is_read_only(), "{copy:?}");
                assert!(copy.data() != tensor.data() || copy.element_count() == 0);
                case.assert_in(&copy);
            }
            for target in places {
                tensor = tensor.to_device(target).unwrap();
                assert_eq!(tensor.device(), target);
                case.assert_in(&tensor);
            }
        }
    }
}
