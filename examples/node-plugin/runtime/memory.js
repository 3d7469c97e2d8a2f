// Raw memory. An address is a number, which is exact for all that a process can map.

import koffi from "koffi";

const libc = koffi.load(process.platform === "win32" ? "ucrtbase.dll" : null);

/** @type {(size: number) => number} */
export const malloc = libc.func("uintptr_t malloc(size_t size)");
/** @type {(address: number) => void} */
export const free = libc.func("void free(uintptr_t address)");
export const FREE_ADDRESS = Number(libc.symbol("free"));
/** @type {(to: number, from: number, size: number) => void} */
export const memcpy = libc.func("void memcpy(uintptr_t to, uintptr_t from, size_t size)");

/** The address stays valid until the buffer is detached, shrunk or collected. @param {ArrayBufferView} array */
export function addressOf(array) {
  return Number(koffi.address(array));
}

export const WORD_BYTES = 8;
const HIGH_HALF = 2 ** 32;

/** A place in a buffer of ours, and the address by which C knows what is there. */
export class Pointer {
  /** @param {DataView} view @param {number} offset @param {number} address */
  constructor(view, offset, address) {
    this.view = view;
    this.offset = offset;
    this.address = address;
  }

  /** @param {number} size */
  static allocate(size) {
    const view = new DataView(new ArrayBuffer(size));
    return new Pointer(view, 0, addressOf(view));
  }

  /** @param {number} bytes */
  plus(bytes) {
    return new Pointer(this.view, this.offset + bytes, this.address + bytes);
  }

  /** @param {number} count */
  bytes(count) {
    return new Uint8Array(this.view.buffer, this.offset, count);
  }

  /** An address, a size or a stride. Going by halves spares a `bigint`. @param {number} at */
  getWord(at) {
    const offset = this.offset + at;
    return this.view.getInt32(offset + 4, true) * HIGH_HALF + this.view.getUint32(offset, true);
  }

  /** @param {number} at @param {number} value */
  setWord(at, value) {
    const offset = this.offset + at;
    this.view.setUint32(offset, value, true);
    this.view.setInt32(offset + 4, Math.floor(value / HIGH_HALF), true);
  }
}
