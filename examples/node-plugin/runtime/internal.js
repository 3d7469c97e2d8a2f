// What a generated wrapper uses, as `$`.

export { Call } from "./call.js";
export { callback } from "./callbacks.js";
export * from "./converters.js";
export { DLPackError, variant } from "./errors.js";
export { Handle } from "./handles.js";
export { Library } from "./library.js";
export { tensor, view } from "./tensors.js";
