// Writes and reads DLPack's three tensor structs. Every offset comes from the request.

import { MAJOR_VERSION, MINOR_VERSION } from "./constants.js";
import { RESULT, refusal } from "./errors.js";
import { compactStrides, dtypeOf, Layout } from "./layout.js";
import { WORD_BYTES } from "./memory.js";
import { OFFSETS, SIZES } from "./tables.js";

/** @import { Call } from "./call.js" */
/** @import { Pointer } from "./memory.js" */
/** @typedef {"DLTensor" | "DLManagedTensor" | "DLManagedTensorVersioned"} StructName */

const { DLTensor, DLDevice, DLDataType, DLPackVersion, DLManagedTensorVersioned: VERSIONED } = OFFSETS;

export class Struct {
  /** @param {StructName} name */
  constructor(name) {
    this.name = name;
    this.size = SIZES[name];
    this.managed = name === "DLTensor" ? null : OFFSETS[name];
    this.tensorOffset = this.managed?.dl_tensor ?? 0;
    this.isVersioned = name === "DLManagedTensorVersioned";
  }

  /** The shape and the strides follow the struct. @param {Layout} layout */
  sizeFor(layout) {
    return this.size + 2 * WORD_BYTES * layout.shape.length;
  }

  /** @param {Pointer} at @param {Layout} layout @param {number} deleter */
  write(at, layout, deleter) {
    const { view } = at;
    if (this.isVersioned) {
      view.setUint32(at.offset + VERSIONED.version + DLPackVersion.major, MAJOR_VERSION, true);
      view.setUint32(at.offset + VERSIONED.version + DLPackVersion.minor, MINOR_VERSION, true);
      at.setWord(VERSIONED.flags, layout.flags);
    }
    if (this.managed) {
      at.setWord(this.managed.manager_ctx, 0);
      at.setWord(this.managed.deleter, deleter);
    }
    const { shape, strides, dtype, device } = layout;
    const shapeOffset = this.size;
    const stridesOffset = shapeOffset + WORD_BYTES * shape.length;
    const tensor = at.offset + this.tensorOffset;
    view.setBigUint64(tensor + DLTensor.data, layout.data, true);
    view.setInt32(tensor + DLTensor.device + DLDevice.device_type, device.type, true);
    view.setInt32(tensor + DLTensor.device + DLDevice.device_id, device.id, true);
    view.setInt32(tensor + DLTensor.ndim, shape.length, true);
    view.setUint8(tensor + DLTensor.dtype + DLDataType.code, dtype.code);
    view.setUint8(tensor + DLTensor.dtype + DLDataType.bits, dtype.bits);
    view.setUint16(tensor + DLTensor.dtype + DLDataType.lanes, dtype.lanes, true);
    at.setWord(this.tensorOffset + DLTensor.shape, at.address + shapeOffset);
    at.setWord(this.tensorOffset + DLTensor.strides, at.address + stridesOffset);
    at.setWord(this.tensorOffset + DLTensor.byte_offset, layout.byteOffset);
    for (let axis = 0; axis < shape.length; axis++) {
      at.setWord(shapeOffset + WORD_BYTES * axis, shape[axis]);
      at.setWord(stridesOffset + WORD_BYTES * axis, strides[axis]);
    }
  }

  /** @param {Pointer} at */
  readDeleter(at) {
    return this.managed ? at.getWord(this.managed.deleter) : 0;
  }

  /** @param {Call} call @param {Pointer} at */
  read(call, at) {
    const { view } = at;
    if (this.isVersioned) {
      const major = view.getUint32(at.offset + VERSIONED.version + DLPackVersion.major, true);
      if (major !== MAJOR_VERSION) throw refusal("VERSION", RESULT, `DLPack version ${MAJOR_VERSION}.x`, `${major}.x`);
    }
    const tensor = at.plus(this.tensorOffset);
    const ndim = view.getInt32(tensor.offset + DLTensor.ndim, true);
    const shape = readWords(call, tensor.getWord(DLTensor.shape), ndim);
    if (!shape || shape.some((extent) => extent < 0)) {
      throw refusal("MALFORMED", RESULT, "a shape", shape ? `[${shape}]` : `null with an ndim of ${ndim}`);
    }
    const dtype = dtypeOf(
      view.getUint8(tensor.offset + DLTensor.dtype + DLDataType.code),
      view.getUint8(tensor.offset + DLTensor.dtype + DLDataType.bits),
      view.getUint16(tensor.offset + DLTensor.dtype + DLDataType.lanes, true),
    );
    const strides = readWords(call, tensor.getWord(DLTensor.strides), ndim) ?? compactStrides(shape);
    const layout = new Layout(view.getBigUint64(tensor.offset + DLTensor.data, true), dtype, shape, strides);
    layout.byteOffset = tensor.getWord(DLTensor.byte_offset);
    layout.flags = this.isVersioned ? at.getWord(VERSIONED.flags) : 0;
    layout.device = {
      type: view.getInt32(tensor.offset + DLTensor.device + DLDevice.device_type, true),
      id: view.getInt32(tensor.offset + DLTensor.device + DLDevice.device_id, true),
    };
    if (!layout.data && layout.count > 0) throw refusal("MALFORMED", RESULT, `the elements of ${layout}`, "null");
    return layout;
  }
}

/** @param {Call} call @param {number} address @param {number} count */
function readWords(call, address, count) {
  if (count < 0 || (count > 0 && !address)) return null;
  const at = call.fetch(address, WORD_BYTES * count);
  const words = [];
  for (let index = 0; index < count; index++) words.push(at.getWord(WORD_BYTES * index));
  return words;
}
