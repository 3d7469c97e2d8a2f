// How tensors cross.
//
// JavaScript cannot pin a buffer: any code can transfer or shrink it, and its memory is then freed. So the library gets
// a typed array's own memory only while no JavaScript can run, and a typed array never points into the library's.

import { types } from "node:util";
import koffi from "koffi";
import { ARRAY_NAMES } from "./arrays.js";
import { overlap } from "./call.js";
import { FLAG_BITMASK_READ_ONLY } from "./constants.js";
import { checkArgument, checkResult } from "./contracts.js";
import { pointer } from "./converters.js";
import { describe } from "./describe.js";
import { errorAt, RESULT } from "./errors.js";
import { Handle, openResource, Resource } from "./handles.js";
import { deviceName } from "./layout.js";
import { addressOf, FREE_ADDRESS, free, malloc, memcpy, Pointer } from "./memory.js";
import { shortcut } from "./shortcut.js";
import { Struct } from "./structs.js";

/** @import { Call, Loan } from "./call.js" */
/** @import { Contract } from "./contracts.js" */
/** @import { Layout } from "./layout.js" */

const DELETER = koffi.proto("void", ["uintptr_t"]);
/** That of `malloc`. */
const ALIGNMENT = 16;

class TensorResource extends Resource {
  /** Whether a call is about to give it away. */
  isPromised = false;

  /** @param {number} address @param {() => void} release @param {Struct} struct @param {Layout} layout */
  constructor(address, release, struct, layout) {
    super("Tensor", address, release);
    this.struct = struct;
    this.layout = layout;
  }
}

/** @param {unknown} value @param {string} place */
function openTensor(value, place) {
  const resource = /** @type {TensorResource} */ (openResource(value, "Tensor", place));
  if (resource.isPromised) throw errorAt("OVERLAP", place, "is given to the library by another argument");
  return resource;
}

/** A result that stays in the library's memory. */
export class Tensor extends Handle {
  /** @param {TensorResource} resource */
  constructor(resource) {
    super(resource);
    this.shape = resource.layout.shape.slice();
    this.dtype = resource.layout.dtype.name;
    this.device = deviceName(resource.layout.device);
  }

  toArray() {
    return openTensor(this, "this").layout.toArray(RESULT);
  }
}

/** @param {{isGiven: boolean, isWritten: boolean, isTaken?: boolean, dtype?: string, contract?: Contract}} type */
export function tensor({ isGiven, isWritten, isTaken = isGiven, dtype, contract }) {
  const struct = new Struct(contract?.struct ?? "DLManagedTensorVersioned");
  const lendQuickly = dtype && dtype in ARRAY_NAMES && !contract && !isGiven ? shortcut(dtype) : null;

  /** @param {Call} call @param {unknown} value @param {string} place */
  function toC(call, value, place) {
    const mayShare = !call.hasCallback && copied.size === 0;
    return (mayShare && lendQuickly?.(call, value, place)) || lend(call, value, place);
  }

  /** @param {Call} call @param {unknown} value @param {string} place */
  function lend(call, value, place) {
    const resource = value instanceof Tensor ? openTensor(value, place) : null;
    const layout = resource?.layout ?? describe(value, place, dtype);
    if (contract) checkArgument(layout, contract, place);
    const loan = resource ? call.use(resource, place) : call.addLoan(place);
    loan.layout = layout;
    loan.memory = layout.array;
    if (isGiven)
      return resource && canMove(resource, struct) ? move(loan, resource) : giveCopy(call, loan, layout, struct);

    const lent = layout.array ? borrow(call, layout, isWritten, place) : layout;
    const at = call.allocate(struct.sizeFor(lent));
    struct.write(at, lent, 0);
    return at.address;
  }

  /** @param {Call} call @param {number | bigint} value */
  function fromC(call, value) {
    const address = Number(value);
    const at = call.fetch(address, struct.size);
    const deleter = isTaken ? struct.readDeleter(at) : 0;
    const release = () => deleter && koffi.call(deleter, DELETER, address);
    let isKept = false;
    try {
      const layout = struct.read(call, at);
      if (contract) checkResult(layout, contract, RESULT);
      if (!call.isUncopied) return layout.toArray(RESULT);
      if (!isTaken) throw errorAt("UNSUPPORTED", RESULT, "the library only lends it, so it cannot stay uncopied");
      if (contract?.writable === false) layout.flags |= FLAG_BITMASK_READ_ONLY;
      const resource = new TensorResource(address, release, struct, layout);
      isKept = true;
      call.adopt(resource);
      return new Tensor(resource);
    } finally {
      if (!isKept) release();
    }
  }

  return pointer(toC, fromC, true);
}

/** What the library lends to a callback, which could keep it. So that gets a copy. @param {boolean} isWritten */
export function view(isWritten) {
  const struct = new Struct("DLManagedTensorVersioned");
  const onlyComesOut = () => 0;
  return pointer(onlyComesOut, (call, address) => {
    const layout = struct.read(call, call.fetch(Number(address), struct.size));
    const array = layout.toArray(RESULT);
    const size = array.byteLength;
    if (isWritten) call.addLoan(RESULT).onEnd = () => array.byteLength === size && layout.copyFrom(addressOf(array));
    return array;
  });
}

/** The arrays that calls with callbacks have copied. The library cannot see that they overlap. */
const copied = new Set(/** @type {{layout: Layout, isWritten: boolean, place: string}[]} */ ([]));

/**
 * The layout to lend for a typed array: its own if that is safe, and otherwise a copy's.
 * @param {Call} call @param {Layout} layout @param {boolean} isWritten @param {string} place
 */
function borrow(call, layout, isWritten, place) {
  if (copied.size > 0) {
    for (const other of copied) {
      if ((isWritten || other.isWritten) && layout.mayOverlap(other.layout)) throw overlap(place, other.place);
    }
  }
  // A shared buffer can be neither detached nor shrunk.
  if (!(call.hasCallback || call.isHeld) || types.isSharedArrayBuffer(layout.array?.buffer)) return layout;

  const { address } = call.allocate(layout.copySize(place));
  const copy = layout.copyTo(address);
  copy.flags = layout.flags;
  const entry = { layout, isWritten, place };
  if (call.hasCallback) copied.add(entry);
  call.addLoan(place).onEnd = () => {
    copied.delete(entry);
    if (isWritten && !layout.hasLostMemory()) layout.copyFrom(address);
  };
  return copy;
}

/** Its users are its handle and this loan. @param {TensorResource} resource @param {Struct} struct */
function canMove(resource, struct) {
  return resource.struct.name === struct.name && resource.users === 2 && resource.held.length === 0;
}

/** Hands back a tensor of the library's own, which closes its handle. @param {Loan} loan @param {TensorResource} resource */
function move(loan, resource) {
  resource.isPromised = true;
  loan.onEnd = () => {
    resource.isPromised = false;
  };
  loan.onGive = () => {
    resource.release = () => {};
    resource.close();
  };
  return resource.pointer;
}

/**
 * One block holds the struct and the elements, so its deleter is `free`. Unlike JavaScript, that runs on any thread.
 * @param {Call} call @param {Loan} loan @param {Layout} layout @param {Struct} struct
 */
function giveCopy(call, loan, layout, struct) {
  const headSize = Math.ceil(struct.sizeFor(layout) / ALIGNMENT) * ALIGNMENT;
  const block = malloc(headSize + layout.copySize(loan.place));
  if (!block) throw errorAt("OUT_OF_MEMORY", loan.place, `there is no memory for a copy of ${layout}`);
  loan.onEnd = () => free(block);
  loan.onGive = () => {
    loan.onEnd = null;
  };
  const head = call.allocate(headSize);
  struct.write(new Pointer(head.view, head.offset, block), layout.copyTo(block + headSize), FREE_ADDRESS);
  memcpy(block, head.address, headSize);
  return block;
}
