/** Dtypes and devices: from native types, and to and from strings. */

#ifndef DLPACK_TENSOR_TYPES_H_
#define DLPACK_TENSOR_TYPES_H_

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>

#include "../dlpack.h"
#include "status.h"

/** A named dtype as a value: `DLPACK_DTYPE(FLOAT32)`. */
#ifdef __cplusplus
#define DLPACK_DTYPE(NAME) (DLDataType DLDataType_##NAME)
#else
#define DLPACK_DTYPE(NAME) ((DLDataType)DLDataType_##NAME)
#endif

/** The dtype of bool, an integer type, float or double. Other types do not compile. */
#define DLPACK_DTYPE_OF(type)                                                                 \
  dlpack_native_dtype_((double)(type)0.5, (double)(type)(-1),                                 \
                       sizeof(char[sizeof(type) <= sizeof(double) ? (int)sizeof(type) : -1]), \
                       sizeof((type)0 < (type)1))

/* C99 cannot ask what a type is, but what the type makes of 0.5 and -1 tells. The last
 * argument is there to fail for complex types, which have no order. */
static inline DLDataType dlpack_native_dtype_(double half, double minus_one, size_t size,
                                              size_t proof_of_order) {
  DLDataType dtype = half > 0.75     ? DLPACK_DTYPE(BOOL)
                     : half > 0.25   ? DLPACK_DTYPE(FLOAT32)
                     : minus_one < 0 ? DLPACK_DTYPE(INT8)
                                     : DLPACK_DTYPE(UINT8);
  (void)proof_of_order;
  dtype.bits = (uint8_t)(size * CHAR_BIT);
  return dtype;
}

/** Whether code, bits and lanes are all the same. */
static inline bool dlpack_same_dtype(DLDataType left, DLDataType right) {
  return left.code == right.code && left.bits == right.bits && left.lanes == right.lanes;
}

/* An old header's enum cannot hold every value in C++, so the field is only ever copied. */
static inline int32_t dlpack_device_type_(DLDevice device) {
  int32_t type;
  memcpy(&type, &device.device_type, sizeof type);
  return type;
}

/** A device of any type, known or not: `dlpack_device(kDLCUDA, 1)`. */
static inline DLDevice dlpack_device(int32_t type, int32_t id) {
  DLDevice device;
  memcpy(&device.device_type, &type, sizeof type);
  device.device_id = id;
  return device;
}

/** Whether type and id are both the same. */
static inline bool dlpack_same_device(DLDevice left, DLDevice right) {
  return dlpack_device_type_(left) == dlpack_device_type_(right) &&
         left.device_id == right.device_id;
}

typedef struct dlpack_scalar_ {
  const char* name;
  uint8_t code;
  uint8_t bits;
} dlpack_scalar_;

/* Ends with a null name. */
static inline const dlpack_scalar_* dlpack_scalars_(void) {
#define DLPACK_SCALAR_(name, code, bits) {name, code, bits},
  static const dlpack_scalar_ scalars[] = {DLDataType_SCALARS(DLPACK_SCALAR_){NULL, 0, 0}};
#undef DLPACK_SCALAR_
  return scalars;
}

static inline const char* dlpack_lane_name_(DLDataType dtype) {
  const dlpack_scalar_* scalar = dlpack_scalars_();
  while (scalar->name && (scalar->code != dtype.code || scalar->bits != dtype.bits)) ++scalar;
  return scalar->name;
}

/* Unlike a search of the table, this is free where the dtype is a constant. */
static inline bool dlpack_is_known_(DLDataType dtype) {
#define DLPACK_IS_(name, known_code, known_bits) \
  (dtype.code == (known_code) && dtype.bits == (known_bits)) ||
  return DLDataType_SCALARS(DLPACK_IS_) false;
#undef DLPACK_IS_
}

static inline void dlpack_append_dtype_(dlpack_text_* text, DLDataType dtype) {
  const char* name = dlpack_lane_name_(dtype);
  if (!name || dtype.lanes == 0) {
    dlpack_append_(text, "dtype(%d, %d, %d)", dtype.code, dtype.bits, dtype.lanes);
  } else if (dtype.lanes == 1) {
    dlpack_append_(text, "%s", name);
  } else {
    dlpack_append_(text, "%sx%d", name, dtype.lanes);
  }
}

static inline void dlpack_append_device_(dlpack_text_* text, DLDevice device) {
  const int32_t type = dlpack_device_type_(device);
  const char* name = DLDeviceType_short_name(type);
  if (name) {
    dlpack_append_(text, "%s", name);
  } else {
    dlpack_append_(text, "device(%" PRId32 ")", type);
  }
  if (!dlpack_same_device(device, dlpack_device(kDLCPU, 0))) {
    dlpack_append_(text, ":%" PRId32, device.device_id);
  }
}

/** Writes `float32`, `float32x4` or `dtype(99, 8, 1)`. Cuts and counts as snprintf does. */
static inline size_t dlpack_format_dtype(DLDataType dtype, char* buffer, size_t size) {
  dlpack_text_ text = dlpack_text_in_(buffer, size);
  dlpack_append_dtype_(&text, dtype);
  return text.length;
}

/** Writes `cpu`, `cuda:1` or `device(99):0`. Cuts and counts as snprintf does. */
static inline size_t dlpack_format_device(DLDevice device, char* buffer, size_t size) {
  dlpack_text_ text = dlpack_text_in_(buffer, size);
  dlpack_append_device_(&text, device);
  return text.length;
}

/* The value of digits with no leading zero, or -1 if they are anything else or pass `most`. */
static inline int64_t dlpack_parse_number_(const char* digits, int32_t most) {
  int64_t value = 0;
  if (!digits[0] || (digits[0] == '0' && digits[1])) return -1;
  for (; *digits; ++digits) {
    if (*digits < '0' || *digits > '9') return -1;
    value = value * 10 + (*digits - '0');
    if (value > most) return -1;
  }
  return value;
}

/** Reads `float32` or `float32x4`. */
static inline dlpack_status dlpack_parse_dtype(const char* text, DLDataType* dtype,
                                               dlpack_error* error) {
  if (!text) DLPACK_FAIL_(error, DLPACK_ERROR_PARSE, "expected a dtype, got null");
  for (const dlpack_scalar_* scalar = dlpack_scalars_(); scalar->name; ++scalar) {
    const size_t length = strlen(scalar->name);
    if (strncmp(text, scalar->name, length) != 0) continue;
    const char* rest = text + length;
    if (*rest && *rest != 'x') continue;
    const int64_t lanes = *rest ? dlpack_parse_number_(rest + 1, UINT16_MAX) : 1;
    if (lanes < 1) continue;
    dtype->code = scalar->code;
    dtype->bits = scalar->bits;
    dtype->lanes = (uint16_t)lanes;
    return DLPACK_OK;
  }
  DLPACK_FAIL_(error, DLPACK_ERROR_PARSE,
               "expected a dtype such as float32 or uint8x4, got \"%.64s\"", text);
}

/** Reads `cpu` or `cuda:1`. A missing id is 0. */
static inline dlpack_status dlpack_parse_device(const char* text, DLDevice* device,
                                                dlpack_error* error) {
  if (!text) DLPACK_FAIL_(error, DLPACK_ERROR_PARSE, "expected a device, got null");
  const size_t length = strcspn(text, ":");
  const int64_t id = text[length] ? dlpack_parse_number_(text + length + 1, INT32_MAX) : 0;
  char name[256] = {0};
  int32_t type = 0;
  if (length < sizeof name) memcpy(name, text, length);
  if (id < 0 || !DLDeviceType_from_short_name(name, &type)) {
    DLPACK_FAIL_(error, DLPACK_ERROR_PARSE,
                 "expected a device such as cpu or cuda:1, got \"%.64s\"", text);
  }
  *device = dlpack_device(type, (int32_t)id);
  return DLPACK_OK;
}

#endif /* DLPACK_TENSOR_TYPES_H_ */
