// What ordinary JavaScript can do to a call. Large arrays go back to the system when they are freed, so a use after
// that is a crash.

import assert from "node:assert/strict";
import { afterEach, test } from "node:test";
import { runInNewContext } from "node:vm";
import { Worker } from "node:worker_threads";
import { DLDeviceType, FLAG_BITMASK_READ_ONLY } from "../node/dlpack/constants.js";
import * as fx from "../node/fixture.js";
import { collectNow, collectUntil, detach, f32, fails, i32, shared, untyped, vector } from "./support.js";

const LARGE = 10 * 2 ** 20;
const large = () => new Float32Array(LARGE);

/** Runs `action` when the wrapper reads its shape. */
const withGetter = (action: () => void) => ({
  data: f32(1),
  get shape() {
    action();
    return [1];
  },
});

afterEach(() => collectUntil(fx.live, 0));

test("DLPack's constants are there", () => {
  assert.deepEqual([DLDeviceType.Cuda, FLAG_BITMASK_READ_ONLY], [2, 1]);
});

test("a lent array is not copied, wherever it comes from", () => {
  // The library refuses two arguments that are the same memory.
  for (const array of [vector(), shared(vector()), runInNewContext("new Float32Array(4)")]) {
    fails("OVERLAP", /may share memory/, () => fx.addTo(array, array));
  }
  // More arguments than the fast path has structs.
  const all = Array.from({ length: 9 }, vector);
  fx.numberBatches(all);
  assert.equal(all.map((it) => it[3]).join(""), "012345678");
  const pooled = Buffer.from("abcdef");
  fx.fill(pooled.subarray(2, 4), 45);
  assert.equal(`${pooled}`, "ab--ef");
  assert.equal(fx.sum(untyped({ data: i32(1, 2, 4), shape: [1], stride: [1], offset: 2 })), 4n);
});

test("a description cannot reach outside its array", () => {
  const data = new Float64Array(4);
  for (const form of [{ shape: [5] }, { shape: [3] }, { shape: [3], strides: [2] }, { shape: [2], strides: [-1] }]) {
    fails("OUT_OF_BOUNDS", /but its array has 32/, () => fx.total({ data, ...form }));
  }
  assert.equal(fx.total({ data: new Float64Array([1, 2, 4, 8]), shape: [2], strides: [3] }), 9);
  fails("OUT_OF_BOUNDS", /bytes 0 to 40/, () => fx.total({ data, shape: [2], strides: [4] }));
  fails("OUT_OF_BOUNDS", /bytes 24 to 40/, () => fx.total({ data, shape: [2], offset: 3 }));
  for (const form of [
    {},
    { shape: [-1] },
    { shape: [1.5] },
    { shape: [4], strides: [] },
    { shape: [4], strides: [0.5] },
    { shape: [4], strides: null },
    { shape: [1], offset: 0.5 },
  ]) {
    fails("MALFORMED", /argument `values/, () => fx.total(untyped({ data, ...form })));
  }
  fails("MISMATCH", /expected a tensor, got a value of type Array/, () => fx.total(untyped([1, 2])));
  fails("PARSE", /got real/, () => fx.describe({ data: new Uint8Array(1), shape: [1], dtype: "real" }));
  fails("WRONG_DEVICE", /an address/, () => fx.describe(untyped({ data, shape: [4], device: "cuda" })));
});

test("the fast path keeps the same rules", () => {
  const data = new Float64Array([1, 2, 4, 8]);
  for (const shape of [[4], [2, 2], [1, 1, 1, 1, 1, 1, 4], [4, 1]]) assert.equal(fx.total({ data, shape }), 15);
  fails("MALFORMED", /0 or more/, () => fx.total({ data, shape: [-2, -2] }));
  fails("MISMATCH", /got int64/, () => fx.total(untyped({ data, shape: [4], dtype: "int64" })));
  fails("MISMATCH", /got bool/, () => fx.fill({ data: new Uint8Array(1), shape: [1], dtype: "bool" }, 0));
  const inner = withGetter(() => fx.dot(f32(5, 5), f32(5, 5)));
  assert.equal(fx.dot(f32(3), inner), 3);
});

test("a number is never changed on its way", () => {
  fails("INVALID_VALUE", /a safe integer or a bigint, got 1.5/, () => fx.echoI32(1.5));
  fails("INVALID_VALUE", /a safe integer or a bigint/, () => fx.echoI64(2 ** 60));
  fails("MISMATCH", /type string/, () => fx.echoF64(untyped("1")));
  assert.deepEqual([fx.echoU8(untyped(7n)), fx.echoI64(-5)], [7, -5n]);
});

test("a result is JavaScript's own, whatever its dtype and strides", () => {
  const constant = fx.constantNumbers() as Float32Array;
  constant[0] = 9;
  assert.deepEqual([...fx.constantNumbers()], [1, 2, 3]);

  const halves = fx.choose({ data: Uint16Array.of(1, 2), shape: [2], dtype: "bfloat16" }, i32(0));
  assert(halves);
  assert.deepEqual([...halves], [1, 0, 2, 0]);
  assert.equal(fx.describe(halves), "bfloat16[2] on cpu");
  const transposed = fx.choose({ data: f32(1, 2, 3, 4, 5, 6), shape: [3, 2], strides: [1, 3] }, i32(0));
  assert.deepEqual([transposed?.shape, transposed?.join()], [[3, 2], "1,4,2,5,3,6"]);
});

test("a getter that frees or shrinks an earlier argument is caught", () => {
  const target = large();
  const detaching = withGetter(() => detach(target));
  fails("RELEASED", /`target`: its buffer was detached/, () => fx.addTo(target, detaching));
  const buffer = new ArrayBuffer(4 * LARGE, { maxByteLength: 4 * LARGE });
  const shrinking = withGetter(() => buffer.resize(4));
  fails("RELEASED", /or shrunk/, () => fx.addTo(new Float32Array(buffer), shrinking));
});

test("a getter may close an earlier argument, or call the library", () => {
  const tensor = fx.uncopied(fx.sumBatches, [f32(3)]);
  const closing = withGetter(() => {
    tensor.close();
    fx.echoText("x".repeat(100));
  });
  assert.equal(fx.dot(tensor, closing), 3);
});

test("a callback may free the arrays of its call", () => {
  const state = large();
  fx.eulerStep(state, (seen, change) => [state, seen, change].forEach(detach));
  assert.equal(state.length, 0);
});

test("a callback may keep a view, and cannot reach what its call writes to", () => {
  const state = vector();
  const kept: Float32Array[] = [];
  fx.eulerStep({ data: state, shape: [2], strides: [2] }, (seen, change) => {
    kept.push(seen, change.fill(10));
    fails("OVERLAP", /`left`: may share memory with `state`/, () => fx.dot(state, state));
    state[1] = 7;
  });
  assert.deepEqual([state.join(), kept.join(" ")], ["11,7,13,4", "1,3 10,10"]);
});

test("whatever a callback throws comes back, and a bad answer is an error", () => {
  for (const thrown of [undefined, Object.create(null), Symbol(), "é".repeat(1000)]) {
    const step = () => {
      throw thrown;
    };
    assert.throws(
      () => fx.repeat(1, step),
      (error) => error === thrown,
    );
  }
  fails("MISMATCH", /`step\(\)`: expected a boolean/, () => fx.repeat(1, () => untyped(1)));
  fails("MISMATCH", /not async/, () => fx.withPool(async () => {}));
  const endless = (): boolean => fx.repeat(1, endless) > 0;
  assert.throws(endless, RangeError);
});

test("the library may keep an array that is then freed, and release it on its own thread", () => {
  const values = large();
  using doubler = new fx.Doubler(values);
  detach(values);
  doubler.doubleAll(false);
  fx.park(vector());
  fx.releaseParked();
  assert.equal(doubler.count(), BigInt(LARGE));
});

test("a tensor of the library's is given only once", () => {
  using tensor = fx.uncopied(fx.ramp, 1);
  fails("OVERLAP", /`second`: is given/, () => fx.choose(tensor, i32(0), tensor));
  assert.deepEqual([tensor.toArray().length, fx.live()], [3, 1n]);
  fx.choose(tensor, i32(0));
  fails("RELEASED", /closed/, () => tensor.toArray());
});

test("handles cannot be forged or mixed up, and classes can be extended", () => {
  const [token, counter] = fx.tokenAndCounter();
  fails("MISMATCH", /type Token/, () => fx.sumCounters(untyped(token)));
  fails("MISMATCH", /type Counter/, () => Object.create(counter).value());
  assert.throws(() => Reflect.construct(fx.Token, []), /only the library can make a Token/);
  class Doubling extends fx.Counter {
    factor = 2n;
    doubled() {
      return this.factor * this.value();
    }
  }
  assert.equal(new Doubling(4).doubled(), 8n);
});

test("forgotten results are released", async () => {
  for (let round = 0; round < 100; round++) fx.bytesOf(1, 1000);
  assert.equal(fx.live(), 0n);
  const kept = fx.uncopied(fx.ramp, 1);
  for (let round = 0; round < 100; round++) fx.uncopied(fx.bundle, 1, true);
  collectNow();
  await collectUntil(fx.live, 1);
  assert.equal(kept.toArray().join(), "0,1,2");
});

test("arguments may be larger than the first chunk of a call's memory", () => {
  const words = Array.from({ length: 5000 }, (_, index) => "é".repeat(index % 20) + index);
  assert.deepEqual(fx.splitLines([words.join(" "), ...words]).flat(), [...words, ...words]);
});

test("a worker has its own wrapper", async () => {
  const url = JSON.stringify(new URL("../node/fixture.js", import.meta.url));
  const code = `import(${url}).then((fx) => process.exit(Number(fx.repeat(7, () => true))))`;
  assert.equal(await new Promise((resolve) => new Worker(code, { eval: true }).on("exit", resolve)), 7);
});

/** Never called: tsc checks that each line is refused. */
export function mistakes(token: fx.Token) {
  // @ts-expect-error: another dtype
  fx.translate({ data: new Float64Array(3), shape: [1, 3] }, 1);
  // @ts-expect-error: another class
  fx.sumCounters(token);
  // @ts-expect-error: no member of the enum
  fx.echoRounding(3);
  // @ts-expect-error: a field is missing
  fx.showNeighbours({ labels: [] });
  // @ts-expect-error: the result may be null
  fx.divide(1, 0)[0];
  // @ts-expect-error: a property is read-only
  new fx.Shelf().width = 1n;
}
