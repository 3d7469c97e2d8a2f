// Prints the cases of cases.tsv. Those that count the library's live tensors use `uncopied`, since a copied result is
// released at once.

import * as fx from "../node/fixture.js";
import { Counter, live, Rounding, ramp, uncopied } from "../node/fixture.js";
import { closed, collectNow, f32, i32, shared, untyped, vector } from "./support.js";

type Cases = Record<string, () => unknown>;

const { Down, Nearest, Up } = Rounding;
const points = () => ({ data: f32(0, 3, 4, 1, 2, 2), shape: [2, 3] });
const onCuda = (dtype: string, shape: number[]) => ({ data: 0x10000n, dtype, shape, device: "cuda:1" });
const everyOther = (data: Float32Array, offset: number) => ({ data, shape: [2], strides: [2], offset });
const releasedRamp = () => closed(uncopied(ramp, 1));
const sample = (): fx.Sample.Input => ({
  tag: 200,
  weight: -0.5,
  isSet: false,
  position: [1, 2, 3],
  span: [-2, 2 ** 40],
  limit: 0,
  options: { leafSize: 3, rounding: Up, label: "é", radius: 1.5 },
});

function textOf(value: unknown): string {
  if (value === null) return "none";
  if (value instanceof fx.Tensor) return textOf(value.toArray());
  if (ArrayBuffer.isView(value)) {
    const { dtype, shape } = value as fx.Shaped;
    const elements = (value as Float32Array).join(" ");
    return shape ? `${dtype}[${shape.join(", ")}] on cpu: ${elements}`.trim() : elements;
  }
  return typeof value === "object" ? Object.values(value).map(textOf).join(" ") : String(value);
}

function after<Value>(value: Value, change: (value: Value) => unknown): Value {
  change(value);
  return value;
}

/** The text of a tensor, and `live()` before it is closed. */
function textAndLive(tensor: fx.Tensor | null) {
  using _ = tensor;
  return [textOf(tensor), live()];
}

function caught<Failure>(Class: new (...args: never[]) => Failure, call: () => unknown): Failure {
  try {
    call();
  } catch (error) {
    if (error instanceof Class) return error;
    throw error;
  }
  throw new Error("it did not fail");
}

function raise(error: unknown): never {
  throw error;
}

function withShelf(use: (shelf: fx.Shelf) => unknown) {
  using shelf = new fx.Shelf();
  shelf.put("ab");
  shelf.put("c");
  return use(shelf);
}

function withCounter(start: number, use: (counter: Counter) => unknown) {
  using counter = new Counter(start);
  return use(counter);
}

function withCounters(count: number, use: (counters: Counter[]) => unknown) {
  const counters = fx.counters(count);
  try {
    return use(counters);
  } finally {
    counters.forEach(closed);
  }
}

/** Ramps of these sizes, which are closed afterwards unless the library has taken them. */
function withRamps<Result>(rows: number[], use: (...ramps: fx.Tensor[]) => Result): Result {
  const ramps = rows.map((count) => uncopied(ramp, count));
  try {
    return use(...ramps);
  } finally {
    ramps.forEach(closed);
  }
}

const values: Cases = {
  signed_limits: () => [
    [fx.echoI8(-128), fx.echoI16(-32768), fx.echoI32(-(2 ** 31))],
    [fx.echoI64(-(2n ** 63n)), fx.echoIsize(-(2n ** 63n))],
  ],
  unsigned_limits: () => [
    [fx.echoU8(255), fx.echoU16(65535), fx.echoU32(2 ** 32 - 1)],
    [fx.echoU64(2n ** 64n - 1n), fx.echoUsize(2n ** 64n - 1n)],
  ],
  negative_count: () => fx.echoUsize(-1),
  floats: () => [fx.echoF32(1.5), fx.echoF64(-0.25)],
  bools: () => [fx.echoBool(true), fx.echoBool(false)],
  above_range: () => fx.echoU8(256),
  below_range: () => fx.echoU32(-1),
  text: () => fx.echoText("naïve 漢字 🦀"),
  empty_text: () => fx.echoText("").length,
  optional_text: () => [fx.greet("Ada"), fx.greet("Ada", "hi")],
  optional_text_result: () => [fx.echoOptionalText("a"), fx.echoOptionalText(null)],
  null_text: () => fx.echoText(untyped(null)),
  zero_in_text: () => fx.echoText("a\0b") === "a\0b",
  lone_surrogate: () => fx.echoText("\ud800"),
  zero_in_result: () => fx.character(0)?.length,
  enums: () => [Down, Nearest, Up].map((it) => fx.echoRounding(it)),
  unknown_enum: () => fx.echoRounding(untyped(3)),
  optional_scalars: () => [
    [fx.echoOptionalU8(0), fx.echoOptionalU8(null), fx.echoOptionalBool(false), fx.echoOptionalBool(null)],
    [fx.echoOptionalRounding(Up), fx.echoOptionalRounding()],
  ],
  optional_tuple: () => [fx.divide(7, 2), fx.divide(7, 0)],
  mixed_tuple: fx.mixed,
  no_error: () => after("done", () => fx.fail("x", 0)),
  own_error: () => fx.fail("naïve", 1),
  long_error: () => caught(fx.DLPackError, () => fx.fail("é", 1000)).message.length,
  panic: () => fx.explode("boom"),
  keywords: () => fx.switch_(1, 2, 3, 4, 5, 6, 7, 8, fx.Keyword.None),
  taken_names() {
    using it = new fx.Awkward();
    return [it.close_(), it.dispose(), it.free(), it.delete(1, 3), it.wait(), it.awkward(), `${it}`];
  },
};

const tensors: Cases = {
  translate: () => after(points(), (it) => fx.translate(it, 1)).data,
  translate_strided: () => after(points().data, (data) => fx.translate({ data, shape: [1, 3], strides: [6, 2] }, 1)),
  lengths: () => fx.lengths(points()),
  empty_tensor: () => fx.lengths({ data: f32(), shape: [0, 3] }),
  negative_stride: () => fx.total({ data: new Float64Array([1, 2, 4]), shape: [3], strides: [-1], offset: 2 }),
  rank_zero: () => fx.total({ data: new Float64Array([2.5]), shape: [] }),
  slice: () => fx.sum(i32(1, 2, 3)),
  mutable_slice: () => after(new Uint8Array(3), (it) => fx.fill(it, 9)),
  mutable_bools: () => after(Uint8Array.of(1, 0), fx.invert),
  optional_tensor: () => [fx.countSet(Uint8Array.of(1, 0, 1)), fx.countSet(null)],
  read_only_is_read: () => fx.lengths({ ...points(), readOnly: true }),
  any_device: () => fx.describe(onCuda("int64", [4, 2])),
  any_dtype: () => after(vector(), fx.clear),
  wrong_dtype: () => fx.translate(untyped({ data: new Float64Array(6), shape: [2, 3] }), 1),
  wrong_shape: () => fx.translate({ ...points(), shape: [3, 2] }, 1),
  wrong_rank: () => fx.translate(vector(), 1),
  wrong_device: () => fx.translate(onCuda("float32", [2, 3]), 1),
  read_only: () => fx.translate({ ...points(), readOnly: true }, 1),
  read_only_any: () => fx.clear({ data: vector(), shape: [4], readOnly: true }),
  misaligned: () => fx.translate({ data: new Uint8Array(25).subarray(1), dtype: "float32", shape: [2, 3] }, 1),
  not_contiguous: () => fx.sum({ data: i32(1, 2, 3), shape: [2], strides: [2] }),
  invalid_bool: () => fx.countSet(Uint8Array.of(1, 2)),
  repeated_element: () => fx.translate({ ...points(), strides: [0, 1] }, 1),
  null_tensor: () => fx.translate(untyped(null), 1),
  released_tensor: () => fx.lengths(releasedRamp()),
  overlap: () => after(vector(), (it) => fx.addTo(it.subarray(0, 3), it.subarray(1))),
  adjacent: () => after(vector(), (it) => fx.addTo(it.subarray(0, 2), it.subarray(2))),
  interleaved: () => after(vector(), (it) => fx.addTo(everyOther(it, 0), everyOther(it, 1))),
  shared_twice: () => ((it) => fx.dot(it, it))(vector()),
  result_is_released: () => [textAndLive(uncopied(ramp, 2)), live()],
  result_is_lent: () => Math.round((fx.lengths(ramp(1)) as Float32Array)[0] ** 2),
  optional_result: () => [fx.countTo(3), fx.countTo(0)],
  broken_result: fx.brokenRamps,
  given: () => textAndLive(withRamps([1, 2], (one, two) => uncopied(fx.choose, one, i32(1), two))),
  given_then_refused: () => withRamps([1, 2], (one, two) => fx.choose(one, untyped(f32(0)), two)),
  given_beside_released: () => withRamps([1], (one) => fx.choose(one, i32(0), releasedRamp())),
  given_then_panic: () => withRamps([1, 2], (one, two) => fx.choose(one, i32(2), two)),
  stream: () => [fx.streamOf(vector(), 4096), fx.streamOf(vector())],
  stream_keeps_all_bits: () => fx.streamOf(vector(), 2n ** 64n - 1n) === 2n ** 64n - 1n,
  stream_between: () => [fx.streamBetween(1, 2, 4096), fx.streamBetween(1, 2)],
  stream_with_given: () => [fx.onStream(ramp(1), vector(), 4096), fx.onStream(ramp(1))],
};

const objects: Cases = {
  object: () => [withCounter(1, (it) => [it.add(2), it.value(), live()]), live()],
  failed_constructor: () => new Counter(-1),
  static_function() {
    using parsed = Counter.parse("12");
    return [parsed?.value(), Counter.parse("x")];
  },
  objects_in_tuple: () => {
    using counter = fx.tokenAndCounter()[1];
    return counter.value();
  },
  optional_object: () => withCounter(2, (it) => fx.sumCounters(it)),
  object_shared_twice: () => withCounter(2, (it) => fx.sumCounters(it, it)),
  object_twice: () => withCounter(2, (it) => it.absorb(it)),
  closed_object: () => closed(new Counter(0)).value(),
  null_object: () => fx.sumCounters(untyped(null)),
  object_after_panic: () => withCounter(5, (it) => caught(fx.DLPackError, () => it.explode()) && it.value()),
  object_keeps_tensor() {
    using counter = new Counter(0);
    withRamps([1], (it) => counter.keep(it));
    const before = live();
    counter.keep(null);
    return [before, live()];
  },
  properties: () =>
    withShelf((it) => [it.width, it.length, `${it}`, new fx.Shelf(9, { leafSize: 2 }).options?.leafSize]),
  saved: () => withShelf((it) => [fx.Shelf.fromBytes(it.toBytes())].map((copy) => [`${copy}`, copy.width])),
  error_message: () => withShelf((it) => it.put("lengthy")),
  error_fields: () =>
    withShelf((it) => {
      const width = caught(fx.ShelfError.Width, () => it.put("lengthy"));
      const missing = caught(fx.ShelfError.Missing, () => it.find("x"));
      return [variantOf(width), width.expected, width.got, variantOf(missing), missing.value];
    }),
  error_without_fields: () => [
    variantOf(caught(fx.ShelfError, () => new fx.Shelf().find("x"))),
    variantOf(caught(fx.ShelfError, () => fx.Shelf.fromBytes(new Uint8Array()))),
  ],
  error_with_tensor: () =>
    withShelf((it) => {
      const error = caught(fx.ShelfError.Taken, () => it.put("c"));
      return [error.message_, error.status_, live()];
    }),
  untyped_beside_typed: () => withShelf((it) => closed(it).put("a")),
};

const variantOf = (error: Error) => error.name.replace("ShelfError.", "");

const compounds: Cases = {
  record_defaults: () => fx.showOptions({}),
  record_argument: () => fx.showSample(sample()),
  record_result: fx.makeSample,
  optional_record: () => [fx.echoOptionalOptions({ leafSize: 2 })?.leafSize, fx.echoOptionalOptions(null)],
  record_with_tensor: () => fx.neighbours(2),
  record_goes_back: () => [2, 0].map((count) => fx.showNeighbours(fx.neighbours(count))),
  record_with_objects() {
    const bundle = uncopied(fx.bundle, 4, true);
    const before = [bundle.counter.value(), bundle.spare?.value(), live()];
    for (const part of Object.values(bundle)) part?.close();
    return [before, live()];
  },
  record_with_views: () =>
    after(vector(), (it) =>
      withCounter(2, (factor) => fx.transfer({ target: it.subarray(0, 2), source: it.subarray(2), factor })),
    ),
  overlap_in_record: () =>
    after(vector(), (it) => fx.transfer({ target: it.subarray(0, 2), source: it.subarray(1, 3) })),
  wrong_field: () => fx.showNeighbours({ ids: untyped(f32(0)), labels: [] }),
  field_out_of_range: () => fx.showSample({ ...sample(), tag: 256 }),
  null_record: () => fx.showOptions(untyped(null)),
  tuples_and_arrays: () => [fx.showPair([1, "a"], [2, -3], [4, 5]), fx.showPair([1, "a"], [2, -3])],
  short_array: () => fx.showPair([1, "a"], untyped([2])),
  blob: () => [fx.reverseBlob(Uint8Array.of(1, 0, 255)), fx.reverseBlob(new Uint8Array()).length],
  path: () => fx.joinPath("données", "a.bin"),
  defaults: () => [fx.withDefaults(true), fx.withDefaults(false, 2)],
  constants: () => [
    [fx.MOST_NEIGHBOURS, fx.USUAL_ROUNDING, fx.TENTH === Math.fround(0.1)],
    [fx.HIGHEST === 2n ** 64n - 1n, fx.GREETING === '"naïve" \\ 🦀\n'],
  ],
  deprecated_and_hidden: () => [fx.outdated(), fx.unlisted()],
  list_of_text: () => [fx.joinTexts(["a", "", "é"]), fx.joinTexts([]).length],
  zero_in_list: () => Buffer.byteLength(fx.splitLines(["a\0b"])[0][0]),
  nested_result() {
    const lines = fx.splitLines(["a b", "", "c"]);
    return [lines.map((it) => it.length), lines.flat()];
  },
  nested_argument: () => [fx.showNested([[Up, null], []], [[Uint8Array.of(1, 2), -1]]), fx.showNested(null, [])],
  optional_items() {
    const [items, count] = fx.reverseOptions([{ leafSize: 2 }, null]) ?? [];
    return [items?.map((it) => it?.leafSize ?? null), count, fx.reverseOptions([])?.[1], fx.reverseOptions(null)];
  },
  null_item: () => fx.joinTexts(["a", untyped(null)]),
  bad_text_in_list: () => fx.joinTexts(["a", "\ud800"]),
  bad_item_deep: () => fx.showNested([[], [Up, untyped(3)]], []),
  too_many_items: () => fx.joinTexts(new Array(100_000_001)),
  list_of_views: () => ((it) => fx.sumBatches([it.subarray(0, 1), it.subarray(1), it]))(vector()),
  wrong_item: () => fx.sumBatches([vector(), untyped(i32(0))]),
  list_of_written: () => after(vector(), (it) => fx.numberBatches([it.subarray(2), it.subarray(0, 2)])),
  overlap_in_list: () =>
    after(vector(), (it) => fx.numberBatches([it.subarray(0, 2), it.subarray(3), it.subarray(1, 3)])),
  list_of_tensors: () => ((all) => [all.length, all[0], live()])(fx.ramps(2)),
  broken_item: fx.rampsWithABrokenOne,
  given_in_list: () => textAndLive(withRamps([2, 1], (...all) => uncopied(fx.lastGiven, all.map(withIndex)))),
  given_in_refused_list: () =>
    withRamps([1, 1, 1], (one, two, three) => fx.lastGiven([withIndex(one), [two, untyped(f32(0))], withIndex(three)])),
  given_before_released: () => withRamps([1, 1], (one, two) => fx.lastGiven([one, releasedRamp(), two].map(withIndex))),
  list_of_objects: () =>
    withCounters(3, (all) => [fx.totalOf([after(all, fx.incrementAll)[0], all[2], all[2]]), live()]),
  object_twice_in_list: () => withCounters(2, (all) => fx.incrementAll([...all, all[0]])),
  closed_in_list: () => withCounters(2, ([one, two]) => fx.totalOf([one, closed(two)])),
  nothing_of_lists_is_left: live,
  each_dtype() {
    const [floats, integers] = [vector(), i32(1, 2)];
    return [fx.scale(floats, f32(2)), floats, fx.scale(integers, i32(3)), integers];
  },
  two_dtypes: () => [fx.widths([new Float64Array(1)], i32(0)), fx.widths([new Uint8Array(1)], new BigInt64Array(1))],
  no_such_dtype: () => fx.scale(untyped(new BigInt64Array(1)), untyped(new BigInt64Array(1))),
  mixed_dtypes: () => fx.widths([new Float64Array(1), new Uint8Array(1)], i32(0)),
};

const withIndex = (tensor: fx.Tensor) => [tensor, i32(0)] as const;

const callbacks: Cases = {
  callback() {
    const numbers: bigint[] = [];
    return [numbers, fx.repeat(10, (number) => numbers.push(number) < 3)];
  },
  callback_throws() {
    const own = new RangeError();
    return caught(RangeError, () => fx.repeat(3, () => raise(own))) === own;
  },
  exception_is_swallowed: () => [fx.swallow(() => {}), fx.swallow(() => raise(new Error("no")))],
  optional_callback: () => [fx.renameAll(["a", "b"], (word, at) => (at ? word + at : null)), fx.renameAll(["a", "b"])],
  null_callback: () => fx.repeat(1, untyped(null)),
  callback_with_records: () => fx.chooseOptions((all) => all.reverse()),
  callback_with_views: () =>
    after(vector(), (it) => fx.eulerStep(it, (state, change) => change.set(state.map((value) => 2 * value)))),
  callback_with_resources() {
    const seen: bigint[] = [];
    const result = fx.trade((counter, tensor) => {
      using _ = counter;
      seen.push(counter.value());
      return tensor;
    });
    return [seen, result, live()];
  },
  callback_gives_tensor: () => fx.sumFrom(() => new Float64Array([1, 2])),
  callback_gives_wrong_dtype: () => fx.sumFrom(() => untyped(vector())),
  callback_reenters: () => fx.repeat(2, () => fx.repeat(3, () => true) === 3n),
  callback_meets_busy_object: () => withCounter(0, (it) => it.addFrom(() => it.value())),
  // Only shared memory reaches the library in such a call. careless.ts has the same with an ordinary array.
  callback_meets_lent_tensor: () => after(shared(vector()), (it) => fx.eulerStep(it, () => fx.dot(it, it))),
  callback_closes_object: () => [withCounter(1, (it) => it.addFrom(() => closed(it) && live())), live()],
};

function millionCalls() {
  const [lent, shelf] = [points(), new fx.Shelf()];
  Error.stackTraceLimit = 0;
  function residentAfter(rounds: number) {
    for (let round = 0; round < rounds; round++) {
      fx.translate(lent, 1);
      fx.echoText("some text that is long enough to show if it leaks");
      ramp(4);
      new Counter(0).close();
      fx.splitLines(["some words", "that are long enough to show if they leak"]);
      caught(fx.ShelfError, () => shelf.put("a word that is too long"));
      caught(fx.DLPackError, () => fx.fail("a message that is long enough to show if it leaks", 1));
    }
    collectNow();
    return process.memoryUsage.rss();
  }
  const tenth = Math.ceil(100_000 / 7);
  const before = residentAfter(tenth);
  return residentAfter(9 * tenth) - before < 16 * 2 ** 20;
}

const MODES: Record<string, Cases> = {
  cases: { ...values, ...tensors, ...objects, ...compounds, ...callbacks, nothing_is_left: live },
  growth: { million_calls: millionCalls },
  stale: {
    stale_signature: () => fx.twice(2),
    stale_enum: () => fx.echoRounding(Up),
    stale_removed: fx.removed,
    stale_others: () => fx.greet("Ada"),
  },
  missing: { missing_library: () => fx.echoU8(1) },
};

for (const [name, run] of Object.entries(MODES[process.argv[2]])) {
  try {
    console.log(`${name}\tOK\t${textOf(run())}`);
  } catch (thrown) {
    const error = thrown as fx.DLPackError & { code?: string };
    console.log(`${name}\t${error.code === "ERR_DLOPEN_FAILED" ? "MISSING" : error.status}\t${error.message}`);
  }
}
