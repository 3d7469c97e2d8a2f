// Makes a layout of what a caller passes as a tensor, and checks that it stays inside its array.

import koffi from "koffi";
import { ARRAY_NAMES } from "./arrays.js";
import { FLAG_BITMASK_READ_ONLY } from "./constants.js";
import { errorAt, refusal, wrongType } from "./errors.js";
import { CPU, compactStrides, dtypeOf, Layout } from "./layout.js";
import { DEVICE_TYPES, DTYPES } from "./tables.js";

/** @import { Device, Dtype } from "./layout.js" */

const SCALARS = new Map(DTYPES.map((it) => [it.name, dtypeOf(it.code, it.bits, 1)]));
/** The last entry wins, so a `Uint8Array` is `uint8`. */
const DTYPE_OF_ARRAY = new Map(Object.entries(ARRAY_NAMES).map(([dtype, array]) => [array, SCALARS.get(dtype)]))
  .set("Uint8ClampedArray", SCALARS.get("uint8"))
  .set("Float16Array", SCALARS.get("float16"));

export const NO_KEYS = {};

/** @param {any} value @param {string} place @param {string} [declared] The dtype that the function takes. */
export function describe(value, place, declared) {
  const data = ArrayBuffer.isView(value) ? value : value?.data;
  const own = ArrayBuffer.isView(data) ? DTYPE_OF_ARRAY.get(/** @type {any} */ (data)[Symbol.toStringTag]) : undefined;
  if (!own && typeof data !== "bigint") throw wrongType(place, "a tensor", value);

  // An array can have only a result's keys: a Buffer's `offset` means something else.
  const { shape, dtype: named } = value;
  const { stride, strides = stride, offset = 0, device, readOnly } = data === value ? NO_KEYS : value;
  let dtype = own?.name === "uint8" && declared === "bool" ? SCALARS.get(declared) : own;
  if (!dtype || (named !== undefined && named !== dtype.name)) dtype = parseDtype(named, place);
  const isVector = data === value && shape === undefined;
  const extents = integers(isVector ? [data.byteLength / dtype.size] : shape, 0, place, "shape");
  const steps = strides === undefined ? compactStrides(extents) : integers(strides, -Infinity, place, "strides");
  if (steps.length !== extents.length) throw refusal("MALFORMED", place, `${extents.length} strides`, steps.length);
  if (!Number.isSafeInteger(offset)) throw refusal("MALFORMED", place, "an integer as the offset", offset);
  const where = device === undefined ? CPU : parseDevice(device, place);
  if (own && where.type !== CPU.type) throw refusal("WRONG_DEVICE", place, "an address as the data", "a typed array");

  const start = own ? koffi.address(data) : data;
  const layout = new Layout(offset === 0 ? start : start + BigInt(offset * dtype.size), dtype, extents, steps);
  layout.device = where;
  layout.flags = readOnly ? FLAG_BITMASK_READ_ONLY : 0;
  if (own) {
    layout.array = data;
    layout.arrayBytes = data.byteLength;
    checkBounds(layout, offset * dtype.size, strides === undefined && offset === 0, place);
  }
  return layout;
}

/** @param {Layout} layout @param {number} first @param {boolean} isWhole @param {string} place */
function checkBounds(layout, first, isWhole, place) {
  const start = first + layout.start;
  const end = first + layout.end;
  if (isWhole ? end === layout.arrayBytes : start >= 0 && end <= layout.arrayBytes) return;
  throw errorAt(
    "OUT_OF_BOUNDS",
    place,
    `${layout} takes bytes ${start} to ${end}, but its array has ${layout.arrayBytes}`,
  );
}

/** A copy, which the caller's code cannot change. @param {unknown} values @param {number} lowest @param {string} place @param {string} key */
function integers(values, lowest, place, key) {
  if (!Array.isArray(values)) throw wrongType(`${place}.${key}`, "an array", values);
  /** @type {number[]} */
  const copy = new Array(values.length);
  for (let axis = 0; axis < copy.length; axis++) {
    const value = values[axis];
    copy[axis] = value;
    if (!Number.isSafeInteger(value) || value < lowest) {
      throw refusal("MALFORMED", `${place}.${key}`, lowest === 0 ? "integers of 0 or more" : "integers", `[${values}]`);
    }
  }
  return copy;
}

/** @param {string} name @param {string} place @returns {Dtype} */
function parseDtype(name, place) {
  const [, stem, lanes] = /^(.+)x([1-9]\d{0,3})$/.exec(name) ?? [];
  const lane = SCALARS.get(stem);
  const dtype = SCALARS.get(name) ?? (lane && dtypeOf(lane.code, lane.bits, Number(lanes)));
  if (!dtype) throw refusal("PARSE", place, "a dtype such as float32", name);
  if (!Number.isInteger(dtype.size)) throw refusal("UNSUPPORTED", place, "elements of whole bytes", name);
  return dtype;
}

/** @param {string} text @param {string} place @returns {Device} */
function parseDevice(text, place) {
  const [, name, id = 0] = /^(\w+)(?::(\d{1,9}))?$/.exec(text) ?? [];
  const type = DEVICE_TYPES.find((it) => it.name === name);
  if (!type) throw refusal("PARSE", place, "a device such as cuda:0", text);
  return { type: type.value, id: Number(id) };
}
