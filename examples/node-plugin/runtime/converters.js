// How each kind of value crosses, but for tensors and callbacks. The generated code puts these together.

import koffi from "koffi";
import { RESULT, refusal, wrongType } from "./errors.js";
import { Handle, openResource, Resource } from "./handles.js";
import { addressOf, memcpy, WORD_BYTES } from "./memory.js";
import { MOST_ITEMS } from "./tables.js";

/** @import { Call } from "./call.js" */
/** @import { DLPackError } from "./errors.js" */
/** @import { Pointer } from "./memory.js" */

/**
 * @typedef {any} CValue A number, a bigint or a boolean, as koffi passes it.
 * @typedef {(call: Call, value: any, place: string) => any} Convert
 * @typedef {(pointer: number | bigint) => void} Release
 *
 * @typedef {object} Cell A value as it lies in memory.
 * @property {number} size
 * @property {(call: Call, at: Pointer, value: any, place: string) => void} write
 * @property {(call: Call, at: Pointer, place: string) => any} read
 *
 * @typedef {object} Word A value that fits a register, and so can also be a C argument or result.
 * @property {Convert} toC
 * @property {Convert} fromC
 * @property {(at: Pointer) => CValue} get
 * @property {boolean} isOwned Whether reading it takes over what it points to.
 *
 * @typedef {Cell & Word} Converter
 * @typedef {{cell: Cell, offset: number}} Member
 * @typedef {Member & {key: string, name: string, fallback?: unknown}} Field
 * @typedef {{read: (call: Call, address: number, message: string) => Error, release: Release}} ErrorReader
 */

/**
 * @param {string} type As `DataView` names it.
 * @param {Convert} toC @param {Convert} fromC
 * @returns {Converter}
 */
function word(type, toC, fromC, isOwned = false) {
  const getter = Reflect.get(DataView.prototype, `get${type}`);
  const setter = Reflect.get(DataView.prototype, `set${type}`);
  const cast = type.startsWith("Big") ? BigInt : Number;
  const get = (/** @type {Pointer} */ at) => getter.call(at.view, at.offset, true);
  return {
    size: Reflect.get(globalThis, `${type}Array`).BYTES_PER_ELEMENT,
    toC,
    fromC,
    get,
    isOwned,
    write: (call, at, value, place) => setter.call(at.view, at.offset, cast(toC(call, value, place)), true),
    read(call, at, place) {
      // The library releases what is still in the cell.
      if (isOwned) koffi.encode(at.address, "uintptr_t", 0);
      return fromC(call, get(at), place);
    },
  };
}

/** @param {Convert} toC @param {Convert} fromC It never gets null. */
export function pointer(toC, fromC, isOwned = false) {
  /** @type {Convert} */
  const fromPointer = (call, value, place) => {
    if (!value) throw refusal("MALFORMED", place, "a pointer", "null");
    return fromC(call, value, place);
  };
  return word("BigUint64", toC, fromPointer, isOwned);
}

/** @param {string} type @param {bigint} bits @param {boolean} isSigned */
function integer(type, bits, isSigned) {
  const lowest = isSigned ? -(2n ** (bits - 1n)) : 0n;
  const highest = lowest + 2n ** bits - 1n;
  const [lowestNumber, highestNumber] = [Number(lowest), Number(highest)];
  /** @type {Convert} */
  const toC = (_, value, place) => {
    if (Number.isSafeInteger(value)) {
      if (value >= lowestNumber && value <= highestNumber) return value;
    } else if (typeof value === "bigint") {
      if (value >= lowest && value <= highest) return value;
    } else if (typeof value === "number") {
      throw refusal("INVALID_VALUE", place, "a safe integer or a bigint", value);
    } else {
      throw wrongType(place, "an integer", value);
    }
    throw refusal("INVALID_VALUE", place, `${lowest} to ${highest}`, value);
  };
  return word(type, toC, (_, value) => (bits === 64n ? BigInt(value) : value));
}

/** @param {string} type @param {string} expected @returns {Convert} */
function ofType(type, expected) {
  return (_, value, place) => {
    if (typeof value !== type) throw wrongType(place, expected, value);
    return value;
  };
}

export const i8 = integer("Int8", 8n, true);
export const i16 = integer("Int16", 16n, true);
export const i32 = integer("Int32", 32n, true);
export const i64 = integer("BigInt64", 64n, true);
export const u8 = integer("Uint8", 8n, false);
export const u16 = integer("Uint16", 16n, false);
export const u32 = integer("Uint32", 32n, false);
export const u64 = integer("BigUint64", 64n, false);
export const f32 = word("Float32", ofType("number", "a number"), (_, value) => value);
export const f64 = word("Float64", ofType("number", "a number"), (_, value) => value);
export const bool = word("Uint8", ofType("boolean", "a boolean"), (_, value) => Boolean(value));
export { i64 as isize, u64 as usize };

/** @param {string} name @param {Record<string, number>} members */
export function enumeration(name, members) {
  const values = new Set(Object.values(members));
  /** @type {Convert} */
  const check = (_, value, place) => {
    if (values.has(value)) return value;
    if (typeof value !== "number") throw wrongType(place, `a value of \`${name}\``, value);
    throw refusal("INVALID_VALUE", place, `a value of \`${name}\``, value);
  };
  return word("Int32", check, check);
}

/** @param {Function} Class @param {string} name @param {Release} release */
export function object(Class, name, release) {
  return pointer(
    (call, value, place) => {
      const resource = openResource(value, name, place);
      call.use(resource, place);
      return resource.pointer;
    },
    // The class's own constructor would call the library.
    (call, handle) => Reflect.construct(Handle, [call.adopt(new Resource(name, handle, release))], Class),
    true,
  );
}

/** @param {Converter} content A pointer. */
export function nullable(content) {
  return word(
    "BigUint64",
    (call, value, place) => (value == null ? 0 : content.toC(call, value, place)),
    (call, value, place) => (value ? content.fromC(call, value, place) : null),
    content.isOwned,
  );
}

/** A pointer to a cell. @param {Cell} cell @param {Release} [release] What a result goes to. */
export function boxed(cell, release) {
  return pointer(
    (call, value, place) => {
      const at = call.allocate(cell.size);
      cell.write(call, at, value, place);
      return at.address;
    },
    (call, address, place) => {
      try {
        return cell.read(call, call.fetch(Number(address), cell.size), place);
      } finally {
        release?.(address);
      }
    },
  );
}

/**
 * The cell of text, a blob or a list: an address and a count.
 * @param {(call: Call, value: any, place: string) => [Pointer, number]} lend
 * @param {(call: Call, address: number, count: number, place: string) => unknown} take
 * @returns {Cell}
 */
function span(lend, take) {
  return {
    size: 2 * WORD_BYTES,
    write(call, at, value, place) {
      const [start, count] = lend(call, value, place);
      at.setWord(0, start.address);
      at.setWord(WORD_BYTES, count);
    },
    read: (call, at, place) => take(call, at.getWord(0), at.getWord(WORD_BYTES), place),
  };
}

const encoder = new TextEncoder();

/** @param {Call} call @param {unknown} value @param {string} place @returns {[Pointer, number]} */
function lendText(call, value, place) {
  if (typeof value !== "string") throw wrongType(place, "text", value);
  if (!value.isWellFormed()) throw refusal("INVALID_VALUE", place, "Unicode text", "half of a surrogate pair");
  const length = Buffer.byteLength(value);
  const start = call.allocate(length + 1);
  const bytes = start.bytes(length + 1);
  encoder.encodeInto(value, bytes);
  bytes[length] = 0;
  return [start, length];
}

export const text = span(lendText, (_, address, length) => koffi.decode.string(address, length));
export { text as path };

/** Text as a whole argument or result. @param {boolean} hasLength @param {Release} [release] */
export function wholeText(hasLength, release) {
  /** @type {Convert} */
  const toCString = (call, value, place) => {
    const [start] = lendText(call, value, place);
    if (value.includes("\0")) throw refusal("INVALID_VALUE", place, "text without U+0000", "text with it");
    return start.address;
  };
  return pointer(hasLength ? boxed(text).toC : toCString, (_, address) => {
    try {
      if (!hasLength) return koffi.decode.string(address);
      return koffi.decode.string(address, koffi.decode.uint64(Number(address) - WORD_BYTES));
    } finally {
      release?.(address);
    }
  });
}

export const blob = span(
  (call, value, place) => {
    if (value?.[Symbol.toStringTag] !== "Uint8Array") throw wrongType(place, "a Uint8Array", value);
    const start = call.allocate(value.length);
    if (value.length > 0) start.bytes(value.length).set(value);
    return [start, value.length];
  },
  (_, address, length) => {
    const bytes = new Uint8Array(length);
    if (length > 0) memcpy(addressOf(bytes), address, length);
    return bytes;
  },
);

/** @param {Cell} item */
export function list(item) {
  return span(
    (call, value, place) => {
      if (!Array.isArray(value)) throw wrongType(place, "an array", value);
      const count = value.length;
      if (count > MOST_ITEMS) throw refusal("TOO_LARGE", place, `at most ${MOST_ITEMS} items`, count);
      const start = call.allocate(count * item.size);
      for (let index = 0; index < count; index++) {
        item.write(call, start.plus(index * item.size), value[index], `${place}[${index}]`);
      }
      return [start, count];
    },
    (call, address, length, place) => {
      const start = call.fetch(address, length * item.size);
      return Array.from({ length }, (_, index) => item.read(call, start.plus(index * item.size), place));
    },
  );
}

/** A tuple, or an array of a fixed length. @param {number} size @param {Member[]} items @returns {Cell} */
export function tuple(size, items) {
  return {
    size,
    write(call, at, value, place) {
      if (!Array.isArray(value)) throw wrongType(place, "an array", value);
      if (value.length !== items.length) throw refusal("MISMATCH", place, `${items.length} items`, value.length);
      for (const [index, { cell, offset }] of items.entries()) {
        cell.write(call, at.plus(offset), value[index], `${place}[${index}]`);
      }
    },
    read: (call, at, place) => items.map(({ cell, offset }) => cell.read(call, at.plus(offset), place)),
  };
}

/** @param {number} size @param {Field[]} fields @returns {Cell} */
export function record(size, fields) {
  return {
    size,
    write(call, at, value, place) {
      if (typeof value !== "object" || value === null) throw wrongType(place, "a record", value);
      for (const { key, name, cell, offset, fallback } of fields) {
        const { [key]: field = fallback } = value;
        cell.write(call, at.plus(offset), field, `${place}.${name}`);
      }
    },
    read: (call, at, place) =>
      Object.fromEntries(fields.map(({ key, cell, offset }) => [key, cell.read(call, at.plus(offset), place)])),
  };
}

/** @param {Release} release @param {[typeof DLPackError, Cell][]} variants @returns {ErrorReader} */
export function errorReader(release, variants) {
  return {
    release,
    read(call, address, message) {
      const head = call.fetch(address, 2 * WORD_BYTES);
      const [Variant, fields] = variants[i32.get(head)];
      const values = fields.read(call, call.fetch(head.getWord(WORD_BYTES), fields.size), RESULT);
      return Object.assign(new Variant("FAILED", message), values);
    },
  };
}
