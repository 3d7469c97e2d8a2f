/** Checked access to elements that the CPU can read. */

#ifndef DLPACK_TENSOR_ACCESS_H_
#define DLPACK_TENSOR_ACCESS_H_

#include "metadata.h"

/* Where an element starts. Bits fill a byte from its low end. */
typedef struct dlpack_place_ {
  unsigned char* byte;
  int64_t bit;
} dlpack_place_;

/* The element `offset` elements from `first`, counted by eights so that nothing overflows. */
static inline dlpack_place_ dlpack_place_of_(void* first, int64_t offset, int64_t pitch) {
  if (pitch % 8 == 0) {
    const dlpack_place_ whole = {(unsigned char*)first + offset * (pitch / 8), 0};
    return whole;
  }
  const int64_t rest = (offset % 8 + 8) % 8;
  const int64_t back = offset < 0 && rest > 0 ? 8 : 0;
  const int64_t bit = (rest - back) * pitch, in_byte = (bit % 8 + 8) % 8;
  const int64_t bytes = offset / 8 * pitch + (bit - in_byte) / 8;
  const dlpack_place_ place = {(unsigned char*)first + bytes, in_byte};
  return place;
}

static inline void dlpack_copy_bits_(dlpack_place_ to, dlpack_place_ from, int64_t count) {
  for (int64_t at = 0; at < count; ++at) {
    const int64_t source = from.bit + at, target = to.bit + at;
    const unsigned bit = ((unsigned)from.byte[source / 8] >> source % 8) & 1u;
    const unsigned others = to.byte[target / 8] & ~(1u << target % 8);
    to.byte[target / 8] = (unsigned char)(others | bit << target % 8);
  }
}

static inline dlpack_status dlpack_check_readable_(const dlpack_tensor* tensor,
                                                   dlpack_error* error) {
  DLPACK_TRY_(dlpack_check_live_(tensor, error));
  const int32_t type = dlpack_device_type_(tensor->dl_tensor.device);
  if (DLDeviceType_is_cpu_readable(type) && DLDeviceType_is_addressable(type)) return DLPACK_OK;
  dlpack_expected_(error, "a tensor that the CPU can read", &tensor->dl_tensor);
  return DLPACK_ERROR_WRONG_DEVICE;
}

static inline dlpack_status dlpack_check_typed_(const dlpack_tensor* tensor, DLDataType dtype,
                                                dlpack_error* error) {
  DLPACK_TRY_(dlpack_check_readable_(tensor, error));
  DLPACK_TRY_(dlpack_check(tensor, dtype, DLPACK_ANY, NULL, tensor->dl_tensor.device, error));
  if (dlpack_is_known_(dtype)) return DLPACK_OK;
  dlpack_expected_(error, "a known dtype", &tensor->dl_tensor);
  return DLPACK_ERROR_UNSUPPORTED;
}

static inline dlpack_status dlpack_check_writable_(const dlpack_tensor* tensor,
                                                   dlpack_error* error) {
  DLPACK_TRY_(dlpack_check_live_(tensor, error));
  if (!dlpack_is_read_only(tensor)) return DLPACK_OK;
  dlpack_text_ text = dlpack_expected_(error, "a writable tensor", &tensor->dl_tensor);
  dlpack_append_(&text, ", which is read-only");
  return DLPACK_ERROR_READ_ONLY;
}

/* Loading any other byte as a bool is undefined behaviour. */
static inline dlpack_status dlpack_check_bools_(DLDataType dtype, const unsigned char* bytes,
                                                int64_t count, dlpack_error* error) {
  if (dtype.code != DLPACK_DTYPE(BOOL).code) return DLPACK_OK;
  for (int64_t at = 0; at < count; ++at) {
    if (bytes[at] <= 1) continue;
    DLPACK_FAIL_(error, DLPACK_ERROR_INVALID_VALUE, "expected a bool of 0 or 1, got %d", bytes[at]);
  }
  return DLPACK_OK;
}

static inline dlpack_status dlpack_locate_(const dlpack_tensor* tensor, DLDataType dtype,
                                           int32_t ndim, const int64_t* index, dlpack_place_* place,
                                           dlpack_error* error) {
  DLPACK_TRY_(dlpack_check_typed_(tensor, dtype, error));
  const DLTensor* raw = &tensor->dl_tensor;
  if (ndim != raw->ndim || (ndim > 0 && !index)) {
    dlpack_text_ text = dlpack_expected_(error, "one index for each axis", raw);
    dlpack_append_(&text, " and %" PRId32 " indices", index ? ndim : 0);
    return DLPACK_ERROR_MISMATCH;
  }
  for (int32_t axis = 0; axis < ndim; ++axis) {
    if (index[axis] >= 0 && index[axis] < raw->shape[axis]) continue;
    dlpack_text_ text = dlpack_expected_(error, "an index inside the shape", raw);
    dlpack_append_(&text, " and index ");
    dlpack_append_list_(&text, index, ndim, false);
    return DLPACK_ERROR_OUT_OF_BOUNDS;
  }
  /* Only now is the tensor known not to be empty, and so its strides not to overflow. */
  int64_t offset = 0;
  for (int32_t axis = 0; axis < ndim; ++axis) {
    offset = raw->strides ? offset + index[axis] * raw->strides[axis]
                          : offset * raw->shape[axis] + index[axis];
  }
  *place = dlpack_place_of_(dlpack_address(tensor), offset, dlpack_pitch_(dtype, tensor->flags));
  return DLPACK_OK;
}

/**
 * Copies the element at `index` to `value`, which holds one of `dtype`. The tensor need not be
 * aligned. A sub-byte element comes in the low bits of whole bytes.
 */
static inline dlpack_status dlpack_get(const dlpack_tensor* tensor, DLDataType dtype, int32_t ndim,
                                       const int64_t* index, void* value, dlpack_error* error) {
  const int64_t width = dlpack_pitch_(dtype, 0);
  const dlpack_place_ to = {(unsigned char*)value, 0};
  dlpack_place_ from = {NULL, 0};
  DLPACK_TRY_(dlpack_locate_(tensor, dtype, ndim, index, &from, error));
  DLPACK_TRY_(dlpack_check_bools_(dtype, from.byte, width / 8, error));
  if (width % 8 == 0) {
    memmove(value, from.byte, (size_t)(width / 8));
  } else {
    memset(value, 0, (size_t)(width / 8 + 1));
    dlpack_copy_bits_(to, from, width);
  }
  return DLPACK_OK;
}

/** The reverse of dlpack_get. */
static inline dlpack_status dlpack_set(const dlpack_tensor* tensor, DLDataType dtype, int32_t ndim,
                                       const int64_t* index, const void* value,
                                       dlpack_error* error) {
  const int64_t width = dlpack_pitch_(dtype, 0);
  const dlpack_place_ from = {(unsigned char*)(uintptr_t)value, 0};
  dlpack_place_ to = {NULL, 0};
  DLPACK_TRY_(dlpack_check_writable_(tensor, error));
  DLPACK_TRY_(dlpack_locate_(tensor, dtype, ndim, index, &to, error));
  DLPACK_TRY_(dlpack_check_bools_(dtype, from.byte, width / 8, error));
  if (width % 8 == 0) {
    memmove(to.byte, value, (size_t)(width / 8));
  } else {
    dlpack_copy_bits_(to, from, width);
  }
  return DLPACK_OK;
}

/**
 * Gives all `element_count` elements as a C array of `dtype`, NULL if there are none. The tensor
 * must be C-contiguous and aligned.
 */
static inline dlpack_status dlpack_data(const dlpack_tensor* tensor, DLDataType dtype,
                                        const void** data, dlpack_error* error) {
  *data = NULL;
  DLPACK_TRY_(dlpack_check_typed_(tensor, dtype, error));
  const unsigned char* first = (const unsigned char*)dlpack_address(tensor);
  if (!dlpack_is_c_contiguous(tensor)) {
    dlpack_text_ text = dlpack_expected_(error, "a C-contiguous tensor", &tensor->dl_tensor);
    dlpack_append_placement_(&text, &tensor->dl_tensor);
    dlpack_append_(&text, "; copy it");
    return DLPACK_ERROR_NOT_CONTIGUOUS;
  }
  DLPACK_TRY_(dlpack_check_aligned_(tensor, error));
  DLPACK_TRY_(dlpack_check_bools_(dtype, first, tensor->byte_count, error));
  *data = first;
  return DLPACK_OK;
}

/** As dlpack_data, for writing. */
static inline dlpack_status dlpack_data_mut(const dlpack_tensor* tensor, DLDataType dtype,
                                            void** data, dlpack_error* error) {
  const void* readable = NULL;
  *data = NULL;
  DLPACK_TRY_(dlpack_check_writable_(tensor, error));
  DLPACK_TRY_(dlpack_data(tensor, dtype, &readable, error));
  *data = dlpack_address(tensor);
  return DLPACK_OK;
}

/* Copies `count` elements that lie `stride` apart to element `done` and onwards of `buffer`. */
static inline void dlpack_copy_row_(void* buffer, int64_t done, void* first, int64_t offset,
                                    int64_t count, int64_t stride, int64_t pitch) {
  if (pitch % 8 != 0) {
    for (int64_t at = 0; at < count; ++at) {
      dlpack_copy_bits_(dlpack_place_of_(buffer, done + at, pitch),
                        dlpack_place_of_(first, offset + at * stride, pitch), pitch);
    }
    return;
  }
  const int64_t size = pitch / 8;
  unsigned char* to = (unsigned char*)buffer + done * size;
  const unsigned char* from = (const unsigned char*)first + offset * size;
  if (stride == 1) {
    memcpy(to, from, (size_t)(count * size));
    return;
  }
  /* With a constant size, memcpy is one load and one store. */
#define DLPACK_GATHER_(bytes)                                                 \
  for (int64_t at = 0; at < count; ++at) {                                    \
    memcpy(to + at * (bytes), from + at * stride * (bytes), (size_t)(bytes)); \
  }
  switch (size) {
    case 1: DLPACK_GATHER_(1) break;
    case 2: DLPACK_GATHER_(2) break;
    case 4: DLPACK_GATHER_(4) break;
    case 8: DLPACK_GATHER_(8) break;
    default: DLPACK_GATHER_(size) break;
  }
#undef DLPACK_GATHER_
}

/**
 * Copies the elements in C order to the first `byte_count` of `size` bytes at `buffer`, which is
 * not the tensor's own memory. Any dtype, strides and alignment will do.
 */
static inline dlpack_status dlpack_copy_to(const dlpack_tensor* tensor, void* buffer, size_t size,
                                           dlpack_error* error) {
  DLPACK_TRY_(dlpack_check_readable_(tensor, error));
  const DLTensor* raw = &tensor->dl_tensor;
  if (!buffer) size = 0;
  if (size < (size_t)tensor->byte_count) {
    DLPACK_FAIL_(error, DLPACK_ERROR_OUT_OF_BOUNDS,
                 "expected a buffer of %" PRId64 " bytes, got %" PRIu64, tensor->byte_count,
                 (uint64_t)size);
  }
  void* first = dlpack_address(tensor);
  if (!first || !buffer) return DLPACK_OK;
  if (dlpack_is_c_contiguous(tensor)) {
    memcpy(buffer, first, (size_t)tensor->byte_count);
    return DLPACK_OK;
  }

  const int64_t pitch = dlpack_pitch_(raw->dtype, tensor->flags);
  const int32_t last = raw->ndim - 1;
  int64_t index[DLPACK_MAX_NDIM] = {0}, offset = 0;
  if (pitch % 8 != 0) memset(buffer, 0, (size_t)tensor->byte_count);
  for (int64_t done = 0; done < tensor->element_count; done += raw->shape[last]) {
    dlpack_copy_row_(buffer, done, first, offset, raw->shape[last], raw->strides[last], pitch);
    for (int32_t axis = last - 1; axis >= 0; --axis) {
      if (index[axis] + 1 < raw->shape[axis]) {
        ++index[axis];
        offset += raw->strides[axis];
        break;
      }
      offset -= index[axis] * raw->strides[axis];
      index[axis] = 0;
    }
  }
  return DLPACK_OK;
}

#endif /* DLPACK_TENSOR_ACCESS_H_ */
