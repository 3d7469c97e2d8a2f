/// <reference lib="es2020" />
/// <reference lib="esnext.disposable" />

import type { STATUSES } from "./constants.js";

export type TypedArray =
  | Int8Array
  | Int16Array
  | Int32Array
  | BigInt64Array
  | Uint8Array
  | Uint16Array
  | Uint32Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

/** A result: its elements in C order. Those of a dtype that has no typed array come as bytes. */
export type Shaped<Elements extends TypedArray = TypedArray> = Elements & {
  readonly shape: readonly number[];
  readonly dtype: string;
};

/** How a tensor's elements lie in its `data`. Strides and the offset count elements. */
export interface Arrangement {
  shape: readonly number[];
  /** The default is C order. */
  strides?: readonly number[];
  offset?: number;
  readOnly?: boolean;
}

/** An argument. A typed array with no `shape` has one axis. */
export type TensorLike<Elements extends TypedArray = TypedArray> =
  | (Uint8Array extends Elements ? Elements | Uint8ClampedArray : Elements)
  | Tensor
  | (Arrangement & { data: Uint8Array extends Elements ? Elements | Uint8ClampedArray : Elements })
  | (Arrangement & { data: Uint8Array | Uint16Array; dtype: string })
  // Nothing can check an address, so its memory is the caller's to keep valid.
  | (Arrangement & { data: bigint; dtype: string; device?: string });

/** A failed call. */
export class DLPackError extends Error {
  constructor(status: keyof typeof STATUSES, message: string);
  readonly status: keyof typeof STATUSES;
}

/** Something that the library owns. One that is not closed is released after it is collected. */
export class Handle implements Disposable {
  protected constructor();
  /** Releases it, once no call uses it and no other object points into it. */
  close(): void;
  [Symbol.dispose](): void;
}

/** A result that stays in the library's memory, on any device. Giving it to the library closes it. */
export class Tensor extends Handle {
  private constructor();
  readonly shape: readonly number[];
  readonly dtype: string;
  readonly device: string;
  /** A copy of the elements. */
  toArray(): Shaped;
}

/** A result with a `Tensor` in place of each typed array. */
export type Uncopied<Result> = Result extends Shaped
  ? Tensor
  : Result extends Handle | Uint8Array
    ? Result
    : { [Key in keyof Result]: Uncopied<Result[Key]> };

/** Calls a function of this library, or a bound method, and copies no tensor in its result. */
export function uncopied<Arguments extends unknown[], Result>(
  call: (...args: Arguments) => Result,
  ...args: Arguments
): Uncopied<Result>;
