// What the library owns and JavaScript refers to: its objects, and tensors that were not copied.

import { refusal, wrongType } from "./errors.js";

/** It is released once it is closed, no call uses it, and no other resource holds it. */
export class Resource {
  isClosed = false;
  /** Its handle counts as one until it is closed. */
  users = 1;
  /** The resources and the memory that it points into. @type {object[]} */
  held = [];

  /** @param {string} kind @param {number | bigint} pointer @param {(pointer: number | bigint) => void} release */
  constructor(kind, pointer, release) {
    this.kind = kind;
    this.pointer = pointer;
    this.release = release;
  }

  /** @param {object} other */
  hold(other) {
    if (other === this) return;
    if (other instanceof Resource) other.users++;
    this.held.push(other);
  }

  close() {
    if (this.isClosed) return;
    this.isClosed = true;
    this.endUse();
  }

  endUse() {
    if (--this.users === 0) this.#releaseAll();
  }

  #releaseAll() {
    // A loop, since a chain of holders can be longer than the stack is deep.
    /** @type {Resource[]} */
    const unused = [this];
    for (const resource of unused) {
      resource.release(resource.pointer);
      for (const held of resource.held.splice(0)) {
        if (held instanceof Resource && --held.users === 0) unused.push(held);
      }
    }
  }
}

const forgotten = new FinalizationRegistry((/** @type {Resource} */ resource) => resource.close());

/** @type {(value: unknown) => Resource | undefined} */
export let resourceOf;

/** The base of each class. The resource is private, so that no code can forge a pointer. */
export class Handle {
  #resource;

  static {
    resourceOf = (value) => (typeof value === "object" && value && #resource in value ? value.#resource : undefined);
  }

  /** @param {Resource} resource */
  constructor(resource) {
    if (!(resource instanceof Resource)) throw new TypeError(`only the library can make a ${new.target.name}`);
    this.#resource = resource;
    forgotten.register(this, resource, resource);
  }

  close() {
    forgotten.unregister(this.#resource);
    this.#resource.close();
  }

  [Symbol.dispose]() {
    this.close();
  }
}

/** @param {unknown} value @param {string} kind @param {string} place */
export function openResource(value, kind, place) {
  const resource = resourceOf(value);
  if (resource?.kind === kind && !resource.isClosed) return resource;
  throw refusalOf(value, kind, place);
}

/** @param {unknown} value @param {string} kind @param {string} place */
function refusalOf(value, kind, place) {
  const expected = `a handle to \`${kind}\``;
  if (resourceOf(value)?.kind === kind) return refusal("RELEASED", place, expected, "one that is closed");
  return wrongType(place, expected, value);
}
