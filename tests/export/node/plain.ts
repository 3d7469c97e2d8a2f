// Interface files, whose libraries check nothing. `holding` counts each of our mistakes.

import assert from "node:assert/strict";
import { afterEach, test } from "node:test";
import * as edge from "../node-edge/node/edge.js";
import * as holding from "../node-holding/node/holding.js";
import * as wav from "../node-wav/node/wav.js";
import { closed, collectNow, collectUntil, detach, f32, fails, i32, shared, untyped, vector } from "./support.js";

const stereo = () => ({ data: f32(0.5, -0.25, 0.125, 0), shape: [2, 2] });

afterEach(async () => {
  await collectUntil(() => edge.live() + holding.live(), 0);
  assert.equal(holding.firstFault(), "");
});

test("numbers, text and enums cross both ways", () => {
  const scalars = [-128, 2n ** 64n - 1n, 5n, 0.5, true] as const;
  assert.deepEqual(edge.scalars(...scalars), scalars);
  assert.deepEqual([edge.greet("é"), edge.greet(null), edge.move(edge.Side.Left, 2)], ["hello é", null, 1]);
  fails("INVALID_VALUE", /U\+0000/, () => edge.greet("a\0"));
  fails("INVALID_VALUE", /`side`: expected a value of `Side`, got 0/, () => edge.move(untyped(0), 0));
  fails("INVALID_VALUE", /the result: expected a value of `Side`, got 0/, () => edge.move(edge.Side.Left, 1));
});

test("each way to fail has its message", () => {
  assert.equal(edge.count(3), 3);
  fails("FAILED", /^`edge_count` returned -2$/, () => edge.count(-2));
  fails("FAILED", /channel/, () => wav.level(stereo(), 2, wav.Measure.Peak));
  fails("FAILED", /channels/, () => new wav.Meter(0));
  fails("FAILED", /channels/, () => new wav.Meter(1).add(stereo()));
});

test("the wrapper checks each tensor", () => {
  const { data, shape } = stereo();
  const refusals: [string, object][] = [
    ["MISMATCH", { data: new Float64Array(4), shape }],
    ["MISMATCH", data],
    ["WRONG_DEVICE", { data: 256n, dtype: "float32", shape, device: "cuda" }],
    ["NOT_CONTIGUOUS", { data, shape, strides: [1, 2] }],
    ["READ_ONLY", { data, shape, readOnly: true }],
    ["MISALIGNED", { data: new Uint8Array(17).subarray(1), dtype: "float32", shape }],
  ];
  for (const [status, samples] of refusals) fails(status, /`samples`/, () => wav.amplify(untyped(samples), 4));
  assert.deepEqual([wav.amplify({ data, shape }, 4), data.join()], [1n, "1,-1,0.5,0"]);
  assert.deepEqual([edge.first(i32(1, 7).subarray(1)), edge.first(null), edge.firstLegacy(i32(8))], [7, -1, 8]);
});

test("what is written may overlap nothing, unless the file allows it", () => {
  const values = vector();
  fails("OVERLAP", /`sum`: may share memory with `right`/, () => holding.add(vector(), values, values.subarray(3)));
  fails("OVERLAP", /twice/, () => holding.fill({ data: values, shape: [2], strides: [0] }, 0));
  holding.add(values.subarray(0, 2), values.subarray(0, 2), values.subarray(2));
  holding.negate(values, values);
  assert.equal(values.join(), "-1,-2,-2,-4");
});

test("a refused output releases the others", () => {
  const [range, label, box] = edge.range(3);
  assert.deepEqual([range.join(), range.shape, label], ["0,1,2", [3], "hello range"]);
  box.close();
  fails("MISMATCH", /the result: expected int32\[3\]/, () => edge.range(2));
  fails("MALFORMED", /got null/, () => edge.range(0));
  assert.equal(edge.live(), 0);
});

test("a given tensor is released once, in either struct", () => {
  using frozen = edge.uncopied(edge.frozen);
  fails("FAILED", /returned 3/, () => edge.consume(frozen, 3));
  edge.consume(vector(), 0);
  fails("READ_ONLY", /`flags`/, () => new edge.Box().wait(frozen));
});

test("objects may be closed in any order", () => {
  for (let first = 0; first < 4; first++) {
    const context = new holding.Context();
    const [stream, values] = holding.uncopied(context.open.bind(context));
    const joined = holding.join(stream, null);
    const parts = [context, stream, values, joined];
    const uses = [() => context.name(), () => stream.size(), () => values.toArray()[0], () => joined.size()];
    const order = [0, 1, 2, 3].map((step) => (first + step) % 4);
    for (const [done, index] of order.entries()) {
      closed(parts[index]);
      fails("RELEASED", /closed/, uses[index]);
      assert(order.slice(done + 1).every((open) => uses[open]()));
    }
    assert.equal(holding.live(), 0);
  }
});

test("a long chain of forgotten holders is released in order", async () => {
  let last = new holding.Context().stream();
  for (let count = 0; count < 30_000; count++) last = last.next();
  collectNow();
  await new Promise(setImmediate);
  assert.deepEqual([last.size(), holding.live()], [4n, 30_002]);
});

test("what is kept lasts as long as its holder", () => {
  const [rows, common] = [new Float32Array(10 * 2 ** 20).fill(1), shared(f32(0))];
  using index = new holding.Index(rows);
  index.add(common, 0);
  using ones = holding.uncopied(holding.ones, 2);
  fails("FAILED", /returned 1/, () => index.add(ones, 1));
  index.setLabel("a label");
  ones.close();
  detach(rows);
  common[0] = 0.5;
  new holding.Index(vector()).setLabel("another call's memory");
  assert.deepEqual([index.sum(), index.label()], [10 * 2 ** 20 + 2.5, "a label"]);
  assert.equal(holding.view(vector()).join(), "1,2,3,4");
});
