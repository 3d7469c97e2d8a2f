// Loads the native library, and finds its functions.

import { fileURLToPath } from "node:url";
import koffi from "koffi";
import { DLPackError } from "./errors.js";

/** @typedef {{symbol: string, value: number}} Checksum */

export class Library {
  /** @type {import("koffi").LibraryHandle | undefined} */
  #handle;

  /**
   * @param {string} name
   * @param {Record<string, string[]> | null} packed A package's files, by Node's platform and architecture.
   *   With none, the system's loader looks for the library.
   */
  constructor(name, packed) {
    this.name = name;
    this.packed = packed;
  }

  /**
   * Gives a function that gives the library's, which it finds at its first call.
   * @param {string} symbol @param {string} result @param {string[]} parameters @param {Checksum} [checksum]
   */
  binder(symbol, result, parameters, checksum) {
    /** @type {(...args: unknown[]) => any} */
    let bound;
    return () => (bound ??= this.#bind(symbol, result, parameters, checksum));
  }

  /** A function of one pointer. @param {string} symbol @param {string} result */
  helper(symbol, result) {
    const bind = this.binder(symbol, result, ["uintptr_t"]);
    return (/** @type {number | bigint} */ pointer) => bind()(pointer);
  }

  /** @param {string} symbol @param {string} result @param {string[]} parameters @param {Checksum} [checksum] */
  #bind(symbol, result, parameters, checksum) {
    this.#handle ??= this.#load();
    try {
      if (!checksum || koffi.decode.uint32(this.#handle.symbol(checksum.symbol)) === checksum.value) {
        return this.#handle.func(symbol, result, parameters);
      }
    } catch (cause) {
      throw Object.assign(stale(symbol, checksum), { cause });
    }
    throw stale(symbol, checksum);
  }

  #load() {
    const platform = `${process.platform}-${process.arch}`;
    const reasons = [];
    // There are two for a package with both glibc and musl. Only the right one loads.
    for (const file of this.#files(platform)) {
      try {
        return koffi.load(file);
      } catch (cause) {
        reasons.push(/** @type {Error} */ (cause).message);
      }
    }
    const reason = reasons.join("; ") || `there is none for ${platform}`;
    throw Object.assign(new Error(`cannot load the ${this.name} library: ${reason}`), { code: "ERR_DLOPEN_FAILED" });
  }

  /** @param {string} platform */
  #files(platform) {
    if (this.packed) {
      return (this.packed[platform] ?? []).map((file) => fileURLToPath(new URL(`../${file}`, import.meta.url)));
    }
    // The layouts in a request are those of 64-bit, little-endian systems.
    if (!["x64", "arm64"].includes(process.arch)) return [];
    return [`${process.platform === "win32" ? "" : "lib"}${this.name}${koffi.extension}`];
  }
}

/** @param {string} symbol @param {Checksum} [checksum] Only an exported function has one. */
function stale(symbol, checksum) {
  const problem = checksum
    ? "has changed since this wrapper was generated; generate it again with `dlpack-gen --library`"
    : "is not in the library; generate the wrapper again for this version of it";
  return new DLPackError("STALE", `\`${symbol}\` ${problem}`);
}
