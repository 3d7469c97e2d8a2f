// Lets the library call a JavaScript function. All go through one C function, whose context says which is meant.

import koffi from "koffi";
import { Call } from "./call.js";
import { boxed } from "./converters.js";
import { wrongType } from "./errors.js";
import { memcpy, Pointer, WORD_BYTES } from "./memory.js";
import { ERROR_BYTES } from "./tables.js";

/** @import { Cell, Converter } from "./converters.js" */
/** @typedef {{parameters?: Converter, result?: Converter, resultSize: number}} Signature */

/** koffi runs C on a small stack of its own, whose overflow would end the process. */
const MOST_NESTED = 64;

/** @type {Map<number, Callback>} */
const lent = new Map();
const message = Pointer.allocate(ERROR_BYTES);
let lastContext = 0;
let depth = 0;
let entryPoint = 0;

class Callback {
  /** Holds the memory of the last result. @type {Call | null} */
  #answer = null;

  /** @param {Call} outer @param {Function} run @param {string} place @param {Signature} signature */
  constructor(outer, run, place, signature) {
    this.outer = outer;
    this.run = run;
    this.place = place;
    this.signature = signature;
  }

  /** @param {number} argumentsAddress @param {number} resultAddress */
  call(argumentsAddress, resultAddress) {
    this.endAnswer();
    const { run } = this;
    const { parameters, result, resultSize } = this.signature;
    const question = Call.begin();
    try {
      const values = parameters ? question.take(parameters, argumentsAddress) : [];
      const value = run(...values);
      if (typeof value?.then === "function") throw wrongType(`${this.place}()`, "a callback that is not async", value);
      if (!result) return;
      this.#answer = Call.begin(true);
      const address = result.toC(this.#answer.forInput(0), value, `${this.place}()`);
      this.#answer.checkLoans();
      this.#answer.give(0);
      memcpy(resultAddress, address, resultSize);
    } finally {
      question.end();
    }
  }

  endAnswer() {
    this.#answer?.end();
    this.#answer = null;
  }
}

/** @param {number} context @param {number} args @param {number} result @param {number} error */
function dispatch(context, args, result, error) {
  const callback = /** @type {Callback} */ (lent.get(context));
  try {
    if (++depth > MOST_NESTED) throw new RangeError(`more than ${MOST_NESTED} callbacks are inside each other`);
    callback.call(args, result);
    return 0;
  } catch (exception) {
    callback.outer.thrown = { exception };
    report(exception, error);
    return 1;
  } finally {
    depth--;
  }
}

/** It must not throw, since koffi would then tell the library that all went well. @param {unknown} exception @param {number} error */
function report(exception, error) {
  let text = "an exception that has no text";
  try {
    text = String(exception);
  } catch {}
  const bytes = message.bytes(ERROR_BYTES).fill(0);
  new TextEncoder().encodeInto(text, bytes.subarray(0, -1));
  memcpy(error, message.address, ERROR_BYTES);
}

/** @param {Cell} parameters A tuple. @param {Cell} [result] @returns {Omit<Cell, "read">} */
export function callback(parameters, result) {
  const signature = {
    parameters: parameters.size > 0 ? boxed(parameters) : undefined,
    result: result && boxed(result),
    resultSize: result?.size ?? 0,
  };
  return {
    size: 2 * WORD_BYTES,
    write(call, at, run, place) {
      if (typeof run !== "function") throw wrongType(place, "a callback", run);
      entryPoint ||= Number(koffi.register(dispatch, koffi.pointer(koffi.proto("int", Array(4).fill("uintptr_t")))));
      const context = ++lastContext;
      const callback = new Callback(call, run, place, signature);
      lent.set(context, callback);
      call.addLoan(place).onEnd = () => {
        lent.delete(context);
        callback.endAnswer();
      };
      at.setWord(0, entryPoint);
      at.setWord(WORD_BYTES, context);
    },
  };
}
