// What the tests from Node share.

import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";

export const f32 = (...values: number[]) => new Float32Array(values);
export const i32 = (...values: number[]) => new Int32Array(values);
export const vector = () => f32(1, 2, 3, 4);

/** What a caller without types could pass. */
export const untyped = (value: unknown) => value as never;

/** The same numbers, in memory that cannot be detached. */
export function shared(values: Float32Array): Float32Array {
  const array = new Float32Array(new SharedArrayBuffer(values.byteLength));
  array.set(values);
  return array;
}

export function closed<Closable extends { close(): void }>(value: Closable): Closable {
  value.close();
  value.close();
  return value;
}

/** Frees the array's memory, as sending it to a worker can. */
export function detach(array: ArrayBufferView) {
  structuredClone(array.buffer, { transfer: [array.buffer as ArrayBuffer] });
  assert.equal(array.byteLength, 0);
  collectNow();
}

export function collectNow() {
  assert(gc, "run with --expose-gc");
  gc();
}

/** Collects garbage and lets finalizers run, until `live` gives `count`. */
export async function collectUntil(live: () => number | bigint, count: number) {
  for (let round = 0; round < 50 && Number(live()) !== count; round++) {
    await setImmediate();
    collectNow();
  }
  assert.equal(Number(live()), count);
}

export function fails(status: string, message: RegExp, call: () => unknown) {
  assert.throws(call, { status, message });
}
