// Where a tensor's elements are, whoever owns them.

import { ARRAY_NAMES } from "./arrays.js";
import { DLDeviceType, FLAG_BITMASK_READ_ONLY } from "./constants.js";
import { refusal } from "./errors.js";
import { addressOf, memcpy } from "./memory.js";
import { DEVICE_TYPES, DTYPES } from "./tables.js";

/** @typedef {{name: string, code: number, bits: number, lanes: number, size: number}} Dtype */
/** @typedef {{type: number, id: number}} Device */

/** @type {Device} */
export const CPU = { type: DLDeviceType.Cpu, id: 0 };

/** @param {number} code @param {number} bits @param {number} lanes @returns {Dtype} */
export function dtypeOf(code, bits, lanes) {
  const scalar = DTYPES.find((it) => it.code === code && it.bits === bits)?.name ?? `unknown(${code}, ${bits})`;
  return { name: lanes === 1 ? scalar : `${scalar}x${lanes}`, code, bits, lanes, size: (bits * lanes) / 8 };
}

/** @param {Device} device */
export function deviceName({ type, id }) {
  if (type === CPU.type) return "cpu";
  return `${DEVICE_TYPES.find((it) => it.value === type)?.name ?? type}:${id}`;
}

/** @param {number[]} shape */
export function compactStrides(shape) {
  const strides = new Array(shape.length);
  for (let axis = shape.length - 1, stride = 1; axis >= 0; axis--) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

export class Layout {
  device = CPU;
  byteOffset = 0;
  flags = 0;
  /** The caller's typed array, if the elements are in one. @type {ArrayBufferView | null} */
  array = null;
  /** Its length when `data` was taken. */
  arrayBytes = 0;

  /**
   * @param {bigint} data A device's pointer can need all 64 bits.
   * @param {Dtype} dtype @param {number[]} shape @param {number[]} strides
   */
  constructor(data, dtype, shape, strides) {
    this.data = data;
    this.dtype = dtype;
    this.shape = shape;
    this.strides = strides;
    let count = 1;
    let lowest = 0;
    let highest = 0;
    for (let axis = 0; axis < shape.length; axis++) {
      const reach = (shape[axis] - 1) * strides[axis];
      count *= shape[axis];
      if (reach < 0) lowest += reach;
      else highest += reach;
    }
    this.count = count;
    /** The bytes that it reaches start here, counting from its first element. */
    this.start = count === 0 ? 0 : lowest * dtype.size;
    this.end = count === 0 ? 0 : (highest + 1) * dtype.size;
  }

  get address() {
    return Number(this.data) + this.byteOffset;
  }

  get isReadOnly() {
    return (this.flags & FLAG_BITMASK_READ_ONLY) !== 0;
  }

  get isCpuReadable() {
    return DEVICE_TYPES.some((it) => it.value === this.device.type && it.isCpuReadable);
  }

  get isContiguous() {
    return this.count === 0 || this.#runs().axes === 0;
  }

  hasLostMemory() {
    return this.array !== null && this.array.byteLength < this.arrayBytes;
  }

  /** Whether two indices may reach one element. */
  mayRepeat() {
    const axes = this.shape.map((extent, axis) => ({ extent, step: Math.abs(this.strides[axis]) }));
    let reach = 0;
    for (const { extent, step } of axes.sort((one, other) => one.step - other.step)) {
      if (this.count > 0 && extent > 1 && step <= reach) return true;
      reach += (extent - 1) * step;
    }
    return false;
  }

  /** Only their ends are compared, so two that interleave count too. @param {Layout} other */
  mayOverlap(other) {
    const distance = Number(other.data - this.data) + other.byteOffset - this.byteOffset;
    const areEmpty = this.count === 0 || other.count === 0;
    return !areEmpty && distance + other.start < this.end && this.start < distance + other.end;
  }

  /** The size of a copy. It fails if none can be made. @param {string} place */
  copySize(place) {
    if (!this.isCpuReadable) {
      throw refusal("WRONG_DEVICE", place, "a tensor that the CPU can copy", `${this}; see \`uncopied\``);
    } else if (!Number.isInteger(this.dtype.size)) {
      throw refusal("UNSUPPORTED", place, "elements of whole bytes, to copy", `${this}; see \`uncopied\``);
    }
    return this.count * this.dtype.size;
  }

  /** Copies the elements to `address` in C order, and describes the copy. @param {number} address */
  copyTo(address) {
    this.#eachRun((own, offset, size) => memcpy(address + offset, own, size));
    return new Layout(BigInt(address), this.dtype, this.shape, compactStrides(this.shape));
  }

  /** The reverse of `copyTo`. @param {number} address */
  copyFrom(address) {
    this.#eachRun((own, offset, size) => memcpy(own, address + offset, size));
  }

  /** A copy in JavaScript's own memory. @param {string} place @returns {ArrayBufferView} */
  toArray(place) {
    const TypedArray = Reflect.get(globalThis, ARRAY_NAMES[this.dtype.name] ?? "Uint8Array");
    const array = new TypedArray(new ArrayBuffer(this.copySize(place)));
    const address = addressOf(array);
    this.#eachRun((own, offset, size) => memcpy(address + offset, own, size));
    array.shape = this.shape.slice();
    array.dtype = this.dtype.name;
    return array;
  }

  toString() {
    return `${this.dtype.name}[${this.shape.join(", ")}] on ${deviceName(this.device)}`;
  }

  /** The size of the runs of elements that lie side by side, and how many axes it takes to count the runs. */
  #runs() {
    let [axes, length] = [this.shape.length, 1];
    while (axes > 0 && (this.shape[axes - 1] === 1 || this.strides[axes - 1] === length)) length *= this.shape[--axes];
    return { axes, size: length * this.dtype.size };
  }

  /** @param {(address: number, compactOffset: number, size: number) => void} visit */
  #eachRun(visit) {
    const { axes, size } = this.#runs();
    let offset = 0;
    /** @param {number} axis @param {number} address */
    const walk = (axis, address) => {
      if (axis === axes) {
        visit(address, offset, size);
        offset += size;
        return;
      }
      const step = this.strides[axis] * this.dtype.size;
      for (let index = 0; index < this.shape[axis]; index++) walk(axis + 1, address + index * step);
    };
    if (this.count > 0) walk(0, this.address);
  }
}
