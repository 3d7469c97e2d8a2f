/** A validated tensor, and what can be said about it on any device. */

#ifndef DLPACK_TENSOR_METADATA_H_
#define DLPACK_TENSOR_METADATA_H_

#include "types.h"

/** The most axes that a tensor may have. */
#define DLPACK_MAX_NDIM 64

/** For dlpack_check: any extent, or any number of axes. */
#define DLPACK_ANY (-1)

/**
 * A validated tensor, owned or borrowed. All zeros is one that has been released.
 *
 * Read its fields freely. The only one to write is `flags`, to set the read-only bit. Copying the
 * struct moves the ownership: release one of the two.
 */
typedef struct dlpack_tensor {
  /** As the producer gave it, so `strides` may be NULL: see dlpack_strides. */
  DLTensor dl_tensor;
  /** A set of `DLPACK_FLAG_BITMASK_` bits. */
  uint64_t flags;
  /** The product of the extents. */
  int64_t element_count;
  /** The size of a compact copy. Sub-byte elements are packed unless the padded flag is set. */
  int64_t byte_count;
  /* How many elements the lowest and the highest lie from the first. */
  int64_t below_, above_;
  /* The owner is at most one of these. */
  struct DLManagedTensorVersioned* versioned_;
  struct DLManagedTensor* legacy_;
  /* Whether a legacy struct would say all that its producer did. */
  bool came_as_legacy_;
  bool is_live_;
  /* Whether an export checks the address. An imported tensor goes on as it came. */
  bool needs_alignment_;
} dlpack_tensor;

static inline void dlpack_clear_all_but_description_(dlpack_tensor* tensor) {
  memset((char*)tensor + sizeof(DLTensor), 0, sizeof *tensor - sizeof(DLTensor));
}

/* GCC clears a struct of this size with `rep stos`, which takes longer than validating a tensor. */
static inline void dlpack_clear_(dlpack_tensor* tensor) {
  memset(&tensor->dl_tensor, 0, sizeof(DLTensor));
  dlpack_clear_all_but_description_(tensor);
}

/** A C-contiguous description of CPU memory, for dlpack_from_pointer or dlpack_borrow. */
static inline DLTensor dlpack_cpu_tensor(void* data, DLDataType dtype, int32_t ndim,
                                         int64_t* shape) {
  const DLTensor description = {data, dlpack_device(kDLCPU, 0), ndim, dtype, shape, NULL, 0};
  return description;
}

/* The bits from one element to the next. */
static inline int64_t dlpack_pitch_(DLDataType dtype, uint64_t flags) {
  const int64_t width = (int64_t)dtype.bits * dtype.lanes;
  return flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED ? (width + 7) / 8 * 8 : width;
}

/* Sums and products of sizes give -1 past PTRDIFF_MAX, and pass a -1 on. */
static inline int64_t dlpack_plus_(int64_t left, int64_t right) {
  return left < 0 || right < 0 || left > (int64_t)PTRDIFF_MAX - right ? -1 : left + right;
}

static inline int64_t dlpack_times_(int64_t left, int64_t right) {
  /* Factors of less than half the width cannot overflow, which saves the division. */
  if ((uint64_t)(left | right) >> (sizeof(ptrdiff_t) * CHAR_BIT / 2 - 1) == 0) return left * right;
  if (left < 0 || right < 0) return -1;
  return right > 0 && left > (int64_t)PTRDIFF_MAX / right ? -1 : left * right;
}

/* Eight elements always fill whole bytes, so counting by eights needs no wider integer. */
static inline int64_t dlpack_bytes_(int64_t count, int64_t pitch) {
  if (pitch % 8 == 0) return dlpack_times_(count, pitch / 8);
  if (count < 0) return -1;
  return dlpack_plus_(dlpack_times_(count / 8, pitch), (count % 8 * pitch + 7) / 8);
}

static inline void dlpack_append_list_(dlpack_text_* text, const int64_t* values, int32_t count,
                                       bool is_pattern) {
  dlpack_append_(text, "[");
  for (int32_t at = 0; at < count; ++at) {
    if (at > 0) dlpack_append_(text, ", ");
    if (is_pattern && (!values || values[at] == DLPACK_ANY)) {
      dlpack_append_(text, "?");
    } else {
      dlpack_append_(text, "%" PRId64, values[at]);
    }
  }
  dlpack_append_(text, "]");
}

static inline void dlpack_append_tensor_(dlpack_text_* text, const DLTensor* tensor) {
  dlpack_append_dtype_(text, tensor->dtype);
  dlpack_append_list_(text, tensor->shape, tensor->ndim, false);
  dlpack_append_(text, " on ");
  dlpack_append_device_(text, tensor->device);
}

/* Starts a message, "expected ..., got float32[2] on cpu", for the caller to go on with. */
static inline dlpack_text_ dlpack_expected_(dlpack_error* error, const char* expected,
                                            const DLTensor* tensor) {
  dlpack_text_ text = dlpack_message_(error);
  dlpack_append_(&text, "expected %s, got ", expected);
  dlpack_append_tensor_(&text, tensor);
  return text;
}

static inline void dlpack_append_placement_(dlpack_text_* text, const DLTensor* tensor) {
  dlpack_append_(text, " with ");
  if (tensor->strides) {
    dlpack_append_(text, "strides ");
    dlpack_append_list_(text, tensor->strides, tensor->ndim, false);
    dlpack_append_(text, " and ");
  }
  dlpack_append_(text, "byte offset %" PRIu64, tensor->byte_offset);
}

static inline dlpack_status dlpack_check_live_(const dlpack_tensor* tensor, dlpack_error* error) {
  if (tensor && tensor->is_live_) return DLPACK_OK;
  DLPACK_FAIL_(error, DLPACK_ERROR_RELEASED,
               "expected a tensor, got one that was released, exported or never filled");
}

/** Writes one stride for each axis, in elements. They are those of C order if none were given. */
static inline void dlpack_strides(const dlpack_tensor* tensor, int64_t* strides) {
  const DLTensor* raw = &tensor->dl_tensor;
  int64_t compact = 1;
  for (int32_t axis = raw->ndim - 1; axis >= 0; --axis) {
    strides[axis] = raw->strides ? raw->strides[axis] : compact;
    if (raw->shape[axis] > 0) compact *= raw->shape[axis];
  }
}

static inline dlpack_status dlpack_check_axes_(const DLTensor* raw, dlpack_error* error) {
  if (!raw) DLPACK_FAIL_(error, DLPACK_ERROR_MALFORMED, "expected a tensor, got null");
  if (raw->ndim < 0) {
    DLPACK_FAIL_(error, DLPACK_ERROR_MALFORMED, "expected ndim of 0 or more, got %" PRId32,
                 raw->ndim);
  }
  if (raw->ndim > DLPACK_MAX_NDIM) {
    DLPACK_FAIL_(error, DLPACK_ERROR_TOO_LARGE, "expected at most %d axes, got %" PRId32,
                 DLPACK_MAX_NDIM, raw->ndim);
  }
  if (raw->ndim > 0 && !raw->shape) {
    DLPACK_FAIL_(error, DLPACK_ERROR_MALFORMED,
                 "expected a shape of %" PRId32 " extents, got null", raw->ndim);
  }
  for (int32_t axis = 0; axis < raw->ndim; ++axis) {
    if (raw->shape[axis] >= 0) continue;
    dlpack_expected_(error, "extents of 0 or more", raw);
    return DLPACK_ERROR_MALFORMED;
  }
  return DLPACK_OK;
}

/* Fills in the counts and the reach, or gives false if one of them overflows. */
static inline bool dlpack_measure_(dlpack_tensor* tensor, const DLTensor* raw) {
  const int64_t pitch = dlpack_pitch_(raw->dtype, tensor->flags);
  int64_t product = 1;
  bool is_empty = false;
  for (int32_t axis = 0; axis < raw->ndim; ++axis) {
    if (raw->shape[axis] == 0) is_empty = true;
    if (raw->shape[axis] > 0) product = dlpack_times_(product, raw->shape[axis]);
  }
  const int64_t byte_count = dlpack_bytes_(product, pitch);
  if (byte_count < 0) return false;
  if (is_empty) return true;
  tensor->element_count = product;
  tensor->byte_count = byte_count;

  int64_t below = 0, above = raw->strides ? 0 : product - 1;
  for (int32_t axis = 0; raw->strides && axis < raw->ndim; ++axis) {
    const int64_t stride = raw->strides[axis];
    if (raw->shape[axis] == 1) continue;
    if (stride == INT64_MIN) return false;
    if (stride < 0) {
      below = dlpack_plus_(below, dlpack_times_(raw->shape[axis] - 1, -stride));
    } else {
      above = dlpack_plus_(above, dlpack_times_(raw->shape[axis] - 1, stride));
    }
  }
  tensor->below_ = below;
  tensor->above_ = above;
  const int64_t span = dlpack_plus_(dlpack_plus_(below, above), 1);
  return raw->byte_offset <= (uint64_t)PTRDIFF_MAX &&
         dlpack_plus_(dlpack_bytes_(span, pitch), (int64_t)raw->byte_offset) >= 0;
}

/* Checks a description, and measures it into a tensor that has only its `flags` so far. */
static inline dlpack_status dlpack_validate_(dlpack_tensor* tensor, const DLTensor* raw,
                                             dlpack_error* error) {
  DLPACK_TRY_(dlpack_check_axes_(raw, error));
  if (raw->dtype.bits == 0 || raw->dtype.lanes == 0) {
    dlpack_expected_(error, "a dtype with bits and lanes above 0", raw);
    return DLPACK_ERROR_MALFORMED;
  }
  if (!dlpack_measure_(tensor, raw)) {
    dlpack_text_ text = dlpack_expected_(error, "sizes that do not overflow ptrdiff_t", raw);
    dlpack_append_placement_(&text, raw);
    return DLPACK_ERROR_TOO_LARGE;
  }
  if (!raw->data && tensor->element_count > 0) {
    dlpack_text_ text = dlpack_expected_(error, "a data pointer", raw);
    dlpack_append_(&text, " with null data");
    return DLPACK_ERROR_MALFORMED;
  }
  return DLPACK_OK;
}

/**
 * Validates a description that somebody else owns. Its memory, shape and strides must outlast
 * `tensor`, which needs no release. After a failure, `tensor` is all zeros.
 */
static inline dlpack_status dlpack_borrow(dlpack_tensor* tensor, const DLTensor* description,
                                          uint64_t flags, dlpack_error* error) {
  /* The description may be the one inside `tensor`. */
  dlpack_clear_all_but_description_(tensor);
  tensor->flags = flags;
  const dlpack_status status = dlpack_validate_(tensor, description, error);
  if (status != DLPACK_OK) {
    dlpack_clear_(tensor);
    return status;
  }
  /* Copied last: wide loads of fields that were just written would hold up the checks. */
  tensor->dl_tensor = *description;
  tensor->is_live_ = true;
  return DLPACK_OK;
}

/** Turns strides in bytes, such as an image's row pitch, into strides in elements. */
static inline dlpack_status dlpack_strides_from_bytes(DLDataType dtype, int32_t ndim,
                                                      const int64_t* byte_strides,
                                                      int64_t* strides, dlpack_error* error) {
  const int64_t width = dlpack_pitch_(dtype, 0);
  if (width == 0 || width % 8 != 0) {
    DLPACK_FAIL_(error, DLPACK_ERROR_UNSUPPORTED,
                 "expected elements of whole bytes, got %" PRId64 " bits", width);
  }
  for (int32_t axis = 0; axis < ndim; ++axis) {
    if (byte_strides[axis] % (width / 8) == 0) continue;
    DLPACK_FAIL_(error, DLPACK_ERROR_UNSUPPORTED,
                 "expected a multiple of %" PRId64 " bytes, got a stride of %" PRId64
                 " on axis %" PRId32,
                 width / 8, byte_strides[axis], axis);
  }
  for (int32_t axis = 0; axis < ndim; ++axis) strides[axis] = byte_strides[axis] / (width / 8);
  return DLPACK_OK;
}

static inline bool dlpack_is_contiguous_(const dlpack_tensor* tensor, bool last_is_fastest) {
  const DLTensor* raw = &tensor->dl_tensor;
  int64_t strides[DLPACK_MAX_NDIM], compact = 1;
  if (tensor->element_count == 0) return tensor->is_live_;
  dlpack_strides(tensor, strides);
  for (int32_t step = 0; step < raw->ndim; ++step) {
    const int32_t axis = last_is_fastest ? raw->ndim - 1 - step : step;
    if (raw->shape[axis] > 1 && strides[axis] != compact) return false;
    compact *= raw->shape[axis];
  }
  return true;
}

/** Whether the elements lie side by side, last axis fastest. Axes of extent 1 do not count. */
static inline bool dlpack_is_c_contiguous(const dlpack_tensor* tensor) {
  return dlpack_is_contiguous_(tensor, true);
}

/** Whether the elements lie side by side, first axis fastest. Axes of extent 1 do not count. */
static inline bool dlpack_is_f_contiguous(const dlpack_tensor* tensor) {
  return dlpack_is_contiguous_(tensor, false);
}

/** Whether writing to the elements is forbidden. */
static inline bool dlpack_is_read_only(const dlpack_tensor* tensor) {
  return (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
}

/** Whether dtype, padding, device and shape agree, and every stride that an index multiplies. */
static inline bool dlpack_same_metadata(const dlpack_tensor* left, const dlpack_tensor* right) {
  const DLTensor *one = &left->dl_tensor, *other = &right->dl_tensor;
  int64_t strides[DLPACK_MAX_NDIM], other_strides[DLPACK_MAX_NDIM];
  if (!left->is_live_ || !right->is_live_ || one->ndim != other->ndim ||
      !dlpack_same_dtype(one->dtype, other->dtype) ||
      !dlpack_same_device(one->device, other->device) ||
      dlpack_pitch_(one->dtype, left->flags) != dlpack_pitch_(other->dtype, right->flags)) {
    return false;
  }
  dlpack_strides(left, strides);
  dlpack_strides(right, other_strides);
  for (int32_t axis = 0; axis < one->ndim; ++axis) {
    const bool stride_counts = left->element_count > 0 && one->shape[axis] > 1;
    if (one->shape[axis] != other->shape[axis]) return false;
    if (stride_counts && strides[axis] != other_strides[axis]) return false;
  }
  return true;
}

/** Writes `float32[4, 2] on cuda:0`. Cuts and counts as snprintf does. */
static inline size_t dlpack_describe(const dlpack_tensor* tensor, char* buffer, size_t size) {
  dlpack_text_ text = dlpack_text_in_(buffer, size);
  if (tensor->is_live_) {
    dlpack_append_tensor_(&text, &tensor->dl_tensor);
  } else {
    dlpack_append_(&text, "released tensor");
  }
  return text.length;
}

DLPACK_COLD_ static inline void dlpack_report_mismatch_(const DLTensor* raw, DLDataType dtype,
                                                        int32_t ndim, const int64_t* shape,
                                                        DLDevice device, dlpack_error* error) {
  dlpack_text_ text = dlpack_message_(error);
  dlpack_append_(&text, "expected ");
  dlpack_append_dtype_(&text, dtype);
  if (ndim < 0 || ndim > DLPACK_MAX_NDIM) {
    dlpack_append_(&text, "[...]");
  } else {
    dlpack_append_list_(&text, shape, ndim, true);
  }
  dlpack_append_(&text, " on ");
  dlpack_append_device_(&text, device);
  dlpack_append_(&text, ", got ");
  dlpack_append_tensor_(&text, raw);
}

/**
 * Fails unless the tensor has this dtype, shape and device. An extent or `ndim` may be DLPACK_ANY,
 * and a NULL `shape` allows any extents.
 */
static inline dlpack_status dlpack_check(const dlpack_tensor* tensor, DLDataType dtype,
                                         int32_t ndim, const int64_t* shape, DLDevice device,
                                         dlpack_error* error) {
  DLPACK_TRY_(dlpack_check_live_(tensor, error));
  const DLTensor* raw = &tensor->dl_tensor;
  bool matches = dlpack_same_dtype(raw->dtype, dtype) && (ndim == DLPACK_ANY || ndim == raw->ndim);
  for (int32_t axis = 0; matches && shape && axis < ndim; ++axis) {
    matches = shape[axis] == DLPACK_ANY || shape[axis] == raw->shape[axis];
  }
  if (matches && dlpack_same_device(raw->device, device)) return DLPACK_OK;
  dlpack_report_mismatch_(raw, dtype, ndim, shape, device, error);
  return matches ? DLPACK_ERROR_WRONG_DEVICE : DLPACK_ERROR_MISMATCH;
}

/**
 * The address of the element whose indices are all 0, on the tensor's device. NULL if there is
 * none, or if `data` is an opaque handle.
 */
static inline void* dlpack_address(const dlpack_tensor* tensor) {
  const DLTensor* raw = &tensor->dl_tensor;
  if (tensor->element_count == 0) return NULL;
  if (!DLDeviceType_is_addressable(dlpack_device_type_(raw->device))) return NULL;
  return (void*)((uintptr_t)raw->data + (uintptr_t)raw->byte_offset);
}

typedef struct dlpack_widest_ {
  char first;
  double second;
} dlpack_widest_;

/* That of one lane, or of one part of a complex number. Odd widths, such as 24 bits, have none. */
static inline size_t dlpack_alignment_of_(DLDataType dtype) {
  const size_t most = offsetof(dlpack_widest_, second);
  const size_t lowest_bit = dtype.bits & (0u - dtype.bits);
  const size_t bytes = lowest_bit / (dtype.code == DLPACK_DTYPE(COMPLEX64).code ? 16u : 8u);
  return bytes < 1 ? 1 : bytes > most ? most : bytes;
}

static inline dlpack_status dlpack_check_aligned_(const dlpack_tensor* tensor,
                                                  dlpack_error* error) {
  void* first = dlpack_address(tensor);
  if ((uintptr_t)first % dlpack_alignment_of_(tensor->dl_tensor.dtype) == 0) return DLPACK_OK;
  dlpack_text_ text = dlpack_expected_(error, "aligned elements", &tensor->dl_tensor);
  dlpack_append_(&text, " at address %p; copy it", first);
  return DLPACK_ERROR_MISALIGNED;
}

#endif /* DLPACK_TENSOR_METADATA_H_ */
