/** Taking a tensor over, making one from native memory, and giving one up. */

#ifndef DLPACK_TENSOR_OWNERSHIP_H_
#define DLPACK_TENSOR_OWNERSHIP_H_

#include <stdlib.h>

#include "metadata.h"

#ifdef __cplusplus
extern "C" {
#endif

/** For dlpack_from_pointer: the size is not known, so the layout is not checked against it. */
#define DLPACK_UNKNOWN_SIZE SIZE_MAX

static inline void dlpack_delete_versioned_(void* pointer) {
  struct DLManagedTensorVersioned* managed = (struct DLManagedTensorVersioned*)pointer;
  if (managed && managed->deleter) managed->deleter(managed);
}

static inline void dlpack_delete_legacy_(void* pointer) {
  struct DLManagedTensor* managed = (struct DLManagedTensor*)pointer;
  if (managed && managed->deleter) managed->deleter(managed);
}

#if defined(_MSC_VER)
#define DLPACK_THREAD_LOCAL_ __declspec(thread)
#elif defined(__GNUC__) && (defined(__unix__) || defined(__APPLE__) || defined(_WIN32))
#define DLPACK_THREAD_LOCAL_ __thread
#endif

typedef struct dlpack_pending_ {
  void (*release)(void* owner);
  void* owner;
  struct dlpack_pending_* next;
} dlpack_pending_;

/*
 * Calls `release(owner)`. A release may release another tensor, so a long chain would overflow the
 * stack. Past a fixed depth, the call therefore waits until the release around it has returned.
 */
static inline void dlpack_run_release_(void (*release)(void*), void* owner) {
#ifdef DLPACK_THREAD_LOCAL_
  enum { most_depth = 32 };
  static DLPACK_THREAD_LOCAL_ int depth;
  static DLPACK_THREAD_LOCAL_ dlpack_pending_* pending;
  dlpack_pending_* later = depth >= most_depth ? (dlpack_pending_*)malloc(sizeof *later) : NULL;
  if (later) {
    const dlpack_pending_ call = {release, owner, pending};
    *later = call;
    pending = later;
    return;
  }
  ++depth;
  release(owner);
  while (pending) {
    const dlpack_pending_ call = *pending;
    free(pending);
    pending = call.next;
    call.release(call.owner);
  }
  --depth;
#else
  release(owner);
#endif
}

/** Calls the deleter, if the tensor is owned, and zeroes `tensor`. A second call does nothing. */
static inline void dlpack_release(dlpack_tensor* tensor) {
  if (!tensor) return;
  /* The deleter may free the memory that holds `tensor`, or come back here. */
  struct DLManagedTensorVersioned* const versioned = tensor->versioned_;
  struct DLManagedTensor* const legacy = tensor->legacy_;
  dlpack_clear_(tensor);
  if (versioned) dlpack_run_release_(dlpack_delete_versioned_, versioned);
  if (legacy) dlpack_run_release_(dlpack_delete_legacy_, legacy);
}

/** Takes over a versioned tensor and validates it. After a failure, its deleter has been called. */
static inline dlpack_status dlpack_from_raw(dlpack_tensor* tensor,
                                            struct DLManagedTensorVersioned* managed,
                                            dlpack_error* error) {
  if (!managed) return dlpack_borrow(tensor, NULL, 0, error);
  const DLPackVersion version = managed->version;
  if (version.major != DLPACK_MAJOR_VERSION) {
    dlpack_clear_(tensor);
    dlpack_delete_versioned_(managed);
    DLPACK_FAIL_(error, DLPACK_ERROR_VERSION,
                 "expected DLPack version %d.x, got %" PRIu32 ".%" PRIu32, DLPACK_MAJOR_VERSION,
                 version.major, version.minor);
  }
  const dlpack_status status = dlpack_borrow(tensor, &managed->dl_tensor, managed->flags, error);
  tensor->versioned_ = managed;
  if (status != DLPACK_OK) dlpack_release(tensor);
  return status;
}

/**
 * As dlpack_from_raw, for the legacy struct. That cannot say whether writing is allowed, so the
 * caller does.
 */
static inline dlpack_status dlpack_from_legacy_raw(dlpack_tensor* tensor,
                                                   struct DLManagedTensor* managed,
                                                   bool is_writable, dlpack_error* error) {
  const uint64_t flags = is_writable ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
  const dlpack_status status =
      dlpack_borrow(tensor, managed ? &managed->dl_tensor : NULL, flags, error);
  tensor->legacy_ = managed;
  tensor->came_as_legacy_ = !is_writable;
  if (status != DLPACK_OK) dlpack_release(tensor);
  return status;
}

/* One allocation for an export. The deleter trusts only what follows the public struct. */
typedef struct dlpack_block_ {
  union {
    struct DLManagedTensorVersioned versioned;
    struct DLManagedTensor legacy;
  } managed;
  void (*release)(void* owner);
  void* owner;
  /* The shape and then the strides start here, and run on past the end of the struct. */
  int64_t axes;
} dlpack_block_;

static inline void dlpack_free_block_(dlpack_block_* block) {
  if (block->release) dlpack_run_release_(block->release, block->owner);
  free(block);
}

static inline void dlpack_versioned_deleter_(struct DLManagedTensorVersioned* self) {
  if (self) dlpack_free_block_((dlpack_block_*)(void*)self);
}

static inline void dlpack_legacy_deleter_(struct DLManagedTensor* self) {
  if (self) dlpack_free_block_((dlpack_block_*)(void*)self);
}

/* Makes a new block the owner of `tensor`. A failure changes nothing. */
static inline dlpack_status dlpack_move_to_block_(dlpack_tensor* tensor, bool is_legacy,
                                                  void (*release)(void*), void* owner,
                                                  dlpack_error* error) {
  DLTensor raw = tensor->dl_tensor;
  const size_t axes_size = (size_t)raw.ndim * sizeof(int64_t);
  dlpack_block_* block = (dlpack_block_*)malloc(sizeof *block + 2 * axes_size);
  if (!block) {
    DLPACK_FAIL_(error, DLPACK_ERROR_OUT_OF_MEMORY, "no memory for a managed tensor's struct");
  }
  int64_t* shape = (int64_t*)(void*)((char*)block + offsetof(dlpack_block_, axes));
  if (raw.ndim > 0) memcpy(shape, raw.shape, axes_size);
  raw.shape = shape;
  raw.strides = shape + raw.ndim;
  dlpack_strides(tensor, raw.strides);
  /* Some consumers ignore the offset, so it is kept apart only beside a handle. */
  if (DLDeviceType_is_addressable(dlpack_device_type_(raw.device))) {
    if (tensor->element_count > 0) raw.data = dlpack_address(tensor);
    raw.byte_offset = 0;
  }

  block->release = release;
  block->owner = owner;
  if (is_legacy) {
    const struct DLManagedTensor managed = {raw, block, dlpack_legacy_deleter_};
    block->managed.legacy = managed;
  } else {
    const struct DLManagedTensorVersioned managed = {
        {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
        block,
        dlpack_versioned_deleter_,
        tensor->flags,
        raw};
    block->managed.versioned = managed;
  }
  tensor->dl_tensor = raw;
  tensor->versioned_ = is_legacy ? NULL : &block->managed.versioned;
  tensor->legacy_ = is_legacy ? &block->managed.legacy : NULL;
  return DLPACK_OK;
}

static inline dlpack_status dlpack_check_bounds_(const dlpack_tensor* tensor, size_t size,
                                                 dlpack_error* error) {
  const DLTensor* raw = &tensor->dl_tensor;
  if (size == DLPACK_UNKNOWN_SIZE || tensor->element_count == 0) return DLPACK_OK;
  const int64_t pitch = dlpack_pitch_(raw->dtype, tensor->flags);
  const int64_t start = (int64_t)raw->byte_offset - dlpack_bytes_(tensor->below_, pitch);
  const int64_t end = (int64_t)raw->byte_offset + dlpack_bytes_(tensor->above_ + 1, pitch);
  if (start >= 0 && (uint64_t)end <= size) return DLPACK_OK;
  dlpack_text_ text = dlpack_message_(error);
  dlpack_append_tensor_(&text, raw);
  dlpack_append_placement_(&text, raw);
  dlpack_append_(&text, " reaches bytes %" PRId64 "..%" PRId64 ", but its buffer has %" PRIu64,
                 start, end, (uint64_t)size);
  return DLPACK_ERROR_OUT_OF_BOUNDS;
}

/**
 * Makes an owned tensor of the `size` bytes at `description->data`, on any device. The shape and
 * the strides are copied. Unless `release` is NULL, `release(owner)` runs exactly once: on the
 * thread that deletes the tensor, or before this call fails. Given a size, a tensor whose address
 * does not suit its dtype can be read here but not exported.
 */
static inline dlpack_status dlpack_from_pointer(dlpack_tensor* tensor, const DLTensor* description,
                                                size_t size, uint64_t flags,
                                                void (*release)(void* owner), void* owner,
                                                dlpack_error* error) {
  dlpack_status status = dlpack_borrow(tensor, description, flags, error);
  if (status == DLPACK_OK) status = dlpack_check_bounds_(tensor, size, error);
  if (status == DLPACK_OK) status = dlpack_move_to_block_(tensor, false, release, owner, error);
  if (status == DLPACK_OK) {
    tensor->needs_alignment_ = size != DLPACK_UNKNOWN_SIZE;
    return status;
  }
  dlpack_clear_(tensor);
  if (release) release(owner);
  return status;
}

/* Leaves `tensor` with an owner of the wanted form that is fit to hand on. */
static inline dlpack_status dlpack_prepare_export_(dlpack_tensor* tensor, bool is_legacy,
                                                   dlpack_error* error) {
  const DLTensor* raw = &tensor->dl_tensor;
  struct DLManagedTensorVersioned* versioned = tensor->versioned_;
  if (!versioned && !tensor->legacy_) {
    dlpack_text_ text = dlpack_expected_(error, "an owned tensor", raw);
    dlpack_append_(&text, ", which is borrowed; give it an owner with dlpack_from_pointer");
    return DLPACK_ERROR_UNSUPPORTED;
  }
  /* Most consumers load elements without checking their address. */
  if (tensor->needs_alignment_) DLPACK_TRY_(dlpack_check_aligned_(tensor, error));
  const bool has_form = is_legacy ? !versioned : versioned && versioned->flags == tensor->flags;
  if (has_form && raw->strides && raw->byte_offset == 0) return DLPACK_OK;
  if (versioned) {
    return dlpack_move_to_block_(tensor, is_legacy, dlpack_delete_versioned_, versioned, error);
  }
  return dlpack_move_to_block_(tensor, is_legacy, dlpack_delete_legacy_, tensor->legacy_, error);
}

/**
 * Gives an owned tensor up as a versioned struct, whose last user must call its deleter. Success
 * zeroes `tensor`. After a failure it is still the caller's to release.
 */
static inline dlpack_status dlpack_into_raw(dlpack_tensor* tensor,
                                            struct DLManagedTensorVersioned** managed,
                                            dlpack_error* error) {
  *managed = NULL;
  DLPACK_TRY_(dlpack_check_live_(tensor, error));
  DLPACK_TRY_(dlpack_prepare_export_(tensor, false, error));
  *managed = tensor->versioned_;
  dlpack_clear_(tensor);
  return DLPACK_OK;
}

/**
 * As dlpack_into_raw, for the legacy struct. It has no flags, so a padded tensor is refused, and so
 * is a read-only one unless it came as a legacy struct.
 */
static inline dlpack_status dlpack_into_legacy_raw(dlpack_tensor* tensor,
                                                   struct DLManagedTensor** managed,
                                                   dlpack_error* error) {
  *managed = NULL;
  DLPACK_TRY_(dlpack_check_live_(tensor, error));
  const DLDataType dtype = tensor->dl_tensor.dtype;
  const bool is_padded = dlpack_pitch_(dtype, tensor->flags) != dlpack_pitch_(dtype, 0);
  if (is_padded || (dlpack_is_read_only(tensor) && !tensor->came_as_legacy_)) {
    dlpack_text_ text = dlpack_message_(error);
    dlpack_append_tensor_(&text, &tensor->dl_tensor);
    dlpack_append_(&text, " is %s, which a legacy struct cannot say; export it as a versioned one",
                   is_padded ? "padded" : "read-only");
    return is_padded ? DLPACK_ERROR_UNSUPPORTED : DLPACK_ERROR_READ_ONLY;
  }
  DLPACK_TRY_(dlpack_prepare_export_(tensor, true, error));
  *managed = tensor->legacy_;
  dlpack_clear_(tensor);
  return DLPACK_OK;
}

#ifdef __cplusplus
}
#endif

#endif /* DLPACK_TENSOR_OWNERSHIP_H_ */
