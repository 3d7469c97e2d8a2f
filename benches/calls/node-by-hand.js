// Hand-written koffi calls of the entry points that the wrapper calls. Each takes a Float32Array and its number of rows.

import koffi from "koffi";
import { DLDataTypeCode, DLDeviceType, MAJOR_VERSION, MINOR_VERSION } from "./dlpack/constants.js";
import { ERROR_BYTES, OFFSETS } from "./dlpack/tables.js";

/** Declares a struct, with its fields in the spec's order. */
function struct(name, types) {
  return koffi.struct(name, Object.fromEntries(Object.keys(OFFSETS[name]).map((field) => [field, types[field]])));
}

const Tensor = struct("DLTensor", {
  data: "void *",
  shape: "int64_t *",
  strides: "int64_t *",
  device: struct("DLDevice", { device_id: "int32_t", device_type: "int32_t" }),
  dtype: struct("DLDataType", { bits: "uint8_t", code: "uint8_t", lanes: "uint16_t" }),
  byte_offset: "uint64_t",
  ndim: "int32_t",
});
const Managed = struct("DLManagedTensorVersioned", {
  deleter: "void *",
  dl_tensor: Tensor,
  flags: "uint64_t",
  manager_ctx: "void *",
  version: struct("DLPackVersion", { major: "uint32_t", minor: "uint32_t" }),
});
const Deleter = koffi.proto("void", ["void *"]);

const library = koffi.load(`libtimed${koffi.extension}`);
const memcpy = koffi.load(null).func("void memcpy(void *to, void *from, size_t size)");
const nudgeEntry = library.func("int dlpack_fn_timed_nudge(DLManagedTensorVersioned *, float, void *, void *)");
const lengthsEntry = library.func("int dlpack_fn_timed_lengths(DLManagedTensorVersioned *, _Out_ void **, void *)");
const addEntry = library.func("int dlpack_fn_timed_Tally_add(void *, DLManagedTensorVersioned *, void *, void *)");
const newEntry = library.func("int dlpack_fn_timed_Tally_new(_Out_ void **, void *)");
const error = Buffer.alloc(ERROR_BYTES);

function check(status) {
  if (status !== 0) throw new Error(koffi.decode.string(error));
}

function checkPoints(data, rows) {
  if (!(data instanceof Float32Array) || data.length !== rows * 3) throw new TypeError("expected rows of 3 floats");
}

/** An object for koffi to convert, as its manual shows for structs. */
function described(data, shape, strides) {
  const device = { device_type: DLDeviceType.Cpu, device_id: 0 };
  const dtype = { code: DLDataTypeCode.Float, bits: 32, lanes: 1 };
  return {
    version: { major: MAJOR_VERSION, minor: MINOR_VERSION },
    manager_ctx: null,
    deleter: null,
    flags: 0,
    dl_tensor: { data, device, ndim: 2, dtype, shape, strides, byte_offset: 0 },
  };
}

function asObject(data, rows) {
  checkPoints(data, rows);
  return described(data, [rows, 3], [3, 1]);
}

const extents = new BigInt64Array([0n, 3n, 3n, 1n]);
const rowCount = new Int32Array(extents.buffer, 0, 1);
const reused = new DataView(new ArrayBuffer(koffi.sizeof(Managed)));
const reusedAddress = koffi.address(reused);
const DATA_OFFSET = OFFSETS.DLManagedTensorVersioned.dl_tensor + OFFSETS.DLTensor.data;
koffi.encode(reused, Managed, described(null, koffi.address(extents), koffi.address(extents.subarray(2))));

/** The fastest way: one struct that is filled in once, in which a call changes only two fields. */
function inReusedStruct(data, rows) {
  checkPoints(data, rows);
  reused.setBigUint64(DATA_OFFSET, koffi.address(data), true);
  rowCount[0] = rows;
  return reusedAddress;
}

function takeVector(address) {
  const { dl_tensor: tensor, deleter } = koffi.decode(address, Managed);
  const values = new Float32Array(koffi.decode.int64(tensor.shape));
  memcpy(values, tensor.data, values.byteLength);
  koffi.call(deleter, Deleter, address);
  return values;
}

const tally = [null];
check(newEntry(tally, error));
const total = new Float32Array(1);

function callsWith(lend) {
  return {
    nudge: (data, rows, step) => check(nudgeEntry(lend(data, rows), step, null, error)),
    add(data, rows) {
      check(addEntry(tally[0], lend(data, rows), total, error));
      return total[0];
    },
    lengths(data, rows) {
      const result = [null];
      check(lengthsEntry(lend(data, rows), result, error));
      return takeVector(result[0]);
    },
  };
}

export const usual = callsWith(asObject);
export const tuned = callsWith(inReusedStruct);
