// What every wrapper exports beside its library's own items.

export { uncopied } from "./call.js";
export { DLPackError } from "./errors.js";
export { Handle } from "./handles.js";
export { Tensor } from "./tensors.js";
