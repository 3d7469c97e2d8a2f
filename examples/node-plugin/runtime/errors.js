// What a failed call throws.

/** @typedef {keyof typeof import("./constants.js").STATUSES} Status */

export class DLPackError extends Error {
  /** @param {Status} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.name = new.target.name;
    this.status = status;
  }
}

/** The place of anything that comes from the library. Any other place is a path, such as `batches[1].points`. */
export const RESULT = "the result";

/** @param {Status} status @param {string} place @param {string} problem */
export function errorAt(status, place, problem) {
  const where = place === RESULT ? place : `argument \`${place}\``;
  return new DLPackError(status, `${where}: ${problem}`);
}

/** @param {Status} status @param {string} place @param {string} expected @param {unknown} got */
export function refusal(status, place, expected, got) {
  return errorAt(status, place, `expected ${expected}, got ${got}`);
}

/** @param {string} place @param {string} expected @param {unknown} value */
export function wrongType(place, expected, value) {
  if (value == null) return refusal("MALFORMED", place, expected, value);
  const type = typeof value === "object" ? value.constructor?.name : typeof value;
  return refusal("MISMATCH", place, expected, `a value of type ${type ?? "object"}`);
}

/** The class of one variant of a library's error. @param {typeof DLPackError} Parent @param {string} name */
export function variant(Parent, name) {
  return Object.defineProperty(class extends Parent {}, "name", { value: `${Parent.name}.${name}` });
}
