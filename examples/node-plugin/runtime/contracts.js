// The checks of a tensor that an interface file asks for. An exported function makes its own.

import { FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED } from "./constants.js";
import { refusal } from "./errors.js";

/** @import { Layout } from "./layout.js" */

/**
 * @typedef {object} Contract As the request has it.
 * @property {import("./structs.js").StructName} struct
 * @property {boolean} writable
 * @property {{name: string} | null} dtype
 * @property {(number | null)[] | null} shape
 * @property {{value: number} | null} device
 * @property {boolean} contiguous
 * @property {number} alignment
 * @property {string} expected
 */

/** @param {Layout} layout @param {Contract} contract @param {string} place */
export function checkResult(layout, { dtype, shape, device, contiguous, expected }, place) {
  const hasShape =
    !shape ||
    (shape.length === layout.shape.length && shape.every((it, axis) => it === null || it === layout.shape[axis]));
  if (!hasShape || (dtype && dtype.name !== layout.dtype.name)) throw refusal("MISMATCH", place, expected, layout);
  if (device && device.value !== layout.device.type) throw refusal("WRONG_DEVICE", place, expected, layout);
  if (contiguous && !layout.isContiguous) throw refusal("NOT_CONTIGUOUS", place, expected, withStrides(layout));
}

/** @param {Layout} layout @param {Contract} contract @param {string} place */
export function checkArgument(layout, contract, place) {
  const { struct, writable, alignment } = contract;
  checkResult(layout, contract, place);
  if (writable && layout.isReadOnly) throw refusal("READ_ONLY", place, "a writable tensor", `read-only ${layout}`);
  if (writable && layout.mayRepeat()) {
    throw refusal("OVERLAP", place, "a writable tensor", `${withStrides(layout)}, which may reach an element twice`);
  }
  if (layout.count > 0 && layout.address % alignment !== 0 && layout.isCpuReadable) {
    throw refusal("MISALIGNED", place, `${layout} to be aligned to ${alignment} bytes`, `address ${layout.address}`);
  }
  if (layout.flags & FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED && struct !== "DLManagedTensorVersioned") {
    throw refusal("UNSUPPORTED", place, `packed elements, since a ${struct} has no flags`, `padded ${layout}`);
  }
}

/** @param {Layout} layout */
function withStrides(layout) {
  return `${layout} with strides [${layout.strides.join(", ")}]`;
}
