// A fast path for the usual argument of an exported function: an array of the declared dtype, from its first element on. Its
// struct is filled in once, and a call changes only the address and the axes. It refuses nothing: all else takes the long way.

import koffi from "koffi";
import { ARRAY_NAMES } from "./arrays.js";
import { Loan } from "./call.js";
import { describe, NO_KEYS } from "./describe.js";
import { Pointer, WORD_BYTES } from "./memory.js";
import { Struct } from "./structs.js";
import { OFFSETS } from "./tables.js";

/** @import { Call } from "./call.js" */

const MOST_AXES = 6;
/** A call can have this many arguments of one type on the fast path. */
const STRUCTS = 3;
const struct = new Struct("DLManagedTensorVersioned");
const DATA = struct.tensorOffset + OFFSETS.DLTensor.data;
const NDIM = struct.tensorOffset + OFFSETS.DLTensor.ndim;
const SHAPE = struct.size;
const STRIDES = SHAPE + WORD_BYTES * MOST_AXES;

/** Gives a function that returns the address of a struct, or 0 for the long way. @param {string} dtype */
export function shortcut(dtype) {
  const arrayName = ARRAY_NAMES[dtype];
  const spare = Array.from({ length: STRUCTS }, () => {
    const layout = describe({ data: 0n, dtype, shape: Array(MOST_AXES).fill(0) }, "");
    const prepared = { loan: new Loan(0, ""), layout, at: Pointer.allocate(struct.sizeFor(layout)) };
    struct.write(prepared.at, layout, 0);
    prepared.loan.layout = layout;
    prepared.loan.onEnd = () => {
      layout.array = null;
      spare.push(prepared);
    };
    return prepared;
  });

  return (/** @type {Call} */ call, /** @type {any} */ value, /** @type {string} */ place) => {
    const isBare = ArrayBuffer.isView(value);
    const data = isBare ? value : value?.data;
    if (!ArrayBuffer.isView(data) || /** @type {any} */ (data)[Symbol.toStringTag] !== arrayName) return 0;
    if (!isBare && (value.offset ?? value.device ?? value.readOnly) !== undefined) return 0;
    const { shape = isBare ? [/** @type {any} */ (data).length] : null, dtype: named = dtype } = /** @type {any} */ (
      value
    );
    const { stride, strides = stride } = isBare ? NO_KEYS : value;
    const ndim = Array.isArray(shape) ? shape.length : Infinity;
    if (strides !== undefined && !(Array.isArray(strides) && strides.length === ndim)) return 0;
    const prepared = named === dtype && ndim <= MOST_AXES && spare.pop();
    if (!prepared) return 0;

    const { loan, layout, at } = prepared;
    call.reuseLoan(loan, place);
    // How many elements there are from the first to the last, on the axes so far.
    let span = 1;
    for (let axis = ndim - 1; axis >= 0; axis--) {
      const extent = shape[axis];
      const step = strides ? strides[axis] : span;
      if (!Number.isSafeInteger(extent) || extent <= 0 || !Number.isSafeInteger(step) || step < 0) return 0;
      at.setWord(SHAPE + WORD_BYTES * axis, extent);
      at.setWord(STRIDES + WORD_BYTES * axis, step);
      span += (extent - 1) * step;
    }
    const bytes = data.byteLength;
    const needed = span * layout.dtype.size;
    if (strides ? needed > bytes : needed !== bytes) return 0;
    layout.array = data;
    layout.arrayBytes = bytes;
    at.view.setInt32(NDIM, ndim, true);
    at.view.setBigUint64(DATA, koffi.address(data), true);
    return at.address;
  };
}
