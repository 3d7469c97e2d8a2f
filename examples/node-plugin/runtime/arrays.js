/** The typed array for each dtype that has one. Any other dtype's elements come as bytes. @type {Record<string, string>} */
export const ARRAY_NAMES = {
  bool: "Uint8Array",
  int8: "Int8Array",
  int16: "Int16Array",
  int32: "Int32Array",
  int64: "BigInt64Array",
  uint8: "Uint8Array",
  uint16: "Uint16Array",
  uint32: "Uint32Array",
  uint64: "BigUint64Array",
  float32: "Float32Array",
  float64: "Float64Array",
};
