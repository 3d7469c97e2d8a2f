// The state of one call. A generated function is a list of calls of these methods, one for each step of its plan.

import { STATUSES } from "./constants.js";
import { DLPackError, errorAt, RESULT } from "./errors.js";
import { resourceOf } from "./handles.js";
import { memcpy, Pointer, WORD_BYTES } from "./memory.js";
import { ERROR_BYTES } from "./tables.js";

/** @import { Converter, CValue, ErrorReader } from "./converters.js" */
/** @import { Status } from "./errors.js" */
/** @import { Resource } from "./handles.js" */
/** @import { Layout } from "./layout.js" */

const CHUNK_BYTES = 8192;
const USUAL_OUTPUT_BYTES = 256;
/** @type {Map<number, Status>} */
const STATUS_NAMES = new Map(Object.entries(STATUSES).map(([name, value]) => [value, /** @type {Status} */ (name)]));

/** Something that an input needs until the call ends. An input can have any number. */
export class Loan {
  /** @type {Resource | null} */ resource = null;
  /** Memory to keep from the collector. @type {object | null} */ memory = null;
  /** The caller's tensor. @type {Layout | null} */ layout = null;
  /** @type {(() => void) | null} */ onGive = null;
  /** @type {(() => void) | null} */ onEnd = null;

  /** @param {number} input @param {string} place */
  constructor(input, place) {
    this.input = input;
    this.place = place;
  }
}

/** Calls that have ended, to use again. A callback can start one inside another. @type {Call[]} */
const spare = [];
let isNextUncopied = false;

/** @param {Function} call @param {unknown[]} args */
export function uncopied(call, ...args) {
  isNextUncopied = true;
  try {
    return call(...args);
  } finally {
    isNextUncopied = false;
  }
}

export class Call {
  /** The `dlpack_error`, with room for a thrown error's pointer. */
  error = Pointer.allocate(ERROR_BYTES + WORD_BYTES);
  #outputs = Pointer.allocate(USUAL_OUTPUT_BYTES);
  #firstChunk = Pointer.allocate(CHUNK_BYTES);
  #chunk = this.#firstChunk;
  #usedBytes = 0;
  /** @type {Loan[]} */ #loans = [];
  #input = 0;
  /** @type {Resource[]} */ #taken = [];
  /** @type {unknown} */ #failedTake = null;
  /** The last exception of a callback. @type {{exception: unknown} | null} */ thrown = null;
  /** Whether the input that is being lent will outlive the call. */
  isHeld = false;
  hasCallback = false;
  isUncopied = false;

  static begin(hasCallback = false) {
    const call = spare.pop() ?? new Call();
    call.hasCallback = hasCallback;
    call.isUncopied = isNextUncopied;
    isNextUncopied = false;
    return call;
  }

  /** Memory that lasts as long as the current input. It is not cleared. @param {number} size */
  allocate(size) {
    if (this.isHeld) return this.#allocateApart(size);
    if (this.#usedBytes + size > CHUNK_BYTES) {
      this.#chunk = this.#allocateApart(Math.max(size, CHUNK_BYTES));
      this.#usedBytes = 0;
    }
    const pointer = this.#chunk.plus(this.#usedBytes);
    this.#usedBytes += Math.ceil(size / WORD_BYTES) * WORD_BYTES;
    return pointer;
  }

  /** @param {number} size */
  outputs(size) {
    return size <= USUAL_OUTPUT_BYTES ? this.#outputs : this.allocate(size);
  }

  /** @param {number} size */
  #allocateApart(size) {
    const pointer = Pointer.allocate(size);
    this.addLoan("").memory = pointer;
    return pointer;
  }

  /** A copy of the library's memory, to read. @param {number} address @param {number} size */
  fetch(address, size) {
    const copy = this.allocate(size);
    if (size > 0) memcpy(copy.address, address, size);
    return new Pointer(copy.view, copy.offset, address);
  }

  /** @param {string} place */
  addLoan(place) {
    const loan = new Loan(this.#input, place);
    this.#loans.push(loan);
    return loan;
  }

  /** @param {Loan} loan @param {string} place */
  reuseLoan(loan, place) {
    loan.place = place;
    this.#loans.push(loan);
  }

  /** Keeps it open until the call ends. @param {Resource} resource @param {string} place */
  use(resource, place) {
    const loan = this.addLoan(place);
    loan.resource = resource;
    resource.users++;
    return loan;
  }

  /** Says whose loans come next. @param {number} input */
  forInput(input, isHeld = false) {
    this.#input = input;
    this.isHeld = isHeld;
    return this;
  }

  /** A getter in one argument may have taken away an earlier one's memory. No user code runs after this. */
  checkLoans() {
    this.isHeld = false;
    for (let index = 0; index < this.#loans.length; index++) {
      const loan = this.#loans[index];
      if (loan.layout?.hasLostMemory()) throw errorAt("RELEASED", loan.place, "its buffer was detached or shrunk");
    }
  }

  /** @param {number} first @param {number} second */
  checkDisjoint(first, second) {
    const [one, other] = [first, second].map((input) => this.#loans.find((it) => it.input === input && it.layout));
    if (one?.layout && other?.layout?.mayOverlap(one.layout)) throw overlap(other.place, one.place);
  }

  /** A holder that is null, or a result that was copied, points into nothing. @param {number} input @param {unknown} holder */
  hold(input, holder) {
    for (const loan of this.#loans) {
      const held = loan.resource ?? loan.memory;
      if (loan.input === input && held) resourceOf(holder)?.hold(held);
    }
  }

  /** @param {number} input */
  give(input) {
    for (const loan of this.#loans) if (loan.input === input) loan.onGive?.();
  }

  /**
   * What to throw for an exported function's status.
   * @param {number} status @param {(error: number) => string} wholeMessage @param {ErrorReader} [errors]
   */
  failure(status, wholeMessage, errors) {
    const message = wholeMessage(this.error.address);
    const own = errors ? this.error.getWord(ERROR_BYTES) : 0;
    this.isUncopied = false;
    try {
      if (this.thrown) return this.thrown.exception;
      if (errors && own) return errors.read(this, own, message);
      return new DLPackError(STATUS_NAMES.get(status) ?? "FAILED", message);
    } finally {
      if (own) errors?.release(own);
    }
  }

  /** @param {Converter} converter @param {CValue} value */
  take(converter, value, defersFailure = false) {
    try {
      return converter.fromC(this, value, RESULT);
    } catch (failure) {
      this.#failedTake ??= failure;
      if (!defersFailure) this.checkResult();
    }
  }

  /** Notes a resource in the result, to close if another part of that fails. @param {Resource} resource */
  adopt(resource) {
    this.#taken.push(resource);
    return resource;
  }

  checkResult() {
    if (this.#failedTake === null) return;
    for (const resource of this.#taken) resource.close();
    throw this.#failedTake;
  }

  /** All of the `release` steps. */
  end() {
    for (let loan = this.#loans.pop(); loan; loan = this.#loans.pop()) {
      loan.onEnd?.();
      loan.resource?.endUse();
    }
    if (this.#taken.length > 0) this.#taken = [];
    this.#chunk = this.#firstChunk;
    this.#usedBytes = 0;
    this.#failedTake = this.thrown = null;
    this.isHeld = false;
    spare.push(this);
  }
}

/** @param {string} place @param {string} other */
export function overlap(place, other) {
  return errorAt("OVERLAP", place, `may share memory with \`${other}\`, and the function can change one of them`);
}
