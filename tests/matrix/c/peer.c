/* The C peer, on the generated helpers. */

#include "../peer.h"

#include <pthread.h>

#include "../../languages/c/cases.h"

typedef struct buffer {
  size_t size;
  int64_t words[];
} buffer;

static int64_t released;
static dlpack_error error;
static struct {
  dlpack_tensor tensor;
  layout_case layout;
  int32_t form;
  const void* first;
} held;

static void release_buffer(void* owner) {
  buffer* it = owner;
  volatile unsigned char* bytes = (volatile unsigned char*)it->words;
  for (size_t at = 0; at < it->size; ++at) bytes[at] = 0xEE;
  free(it);
  __atomic_add_fetch(&released, 1, __ATOMIC_SEQ_CST);
}

int64_t peer_released(void) { return __atomic_load_n(&released, __ATOMIC_SEQ_CST); }

void* peer_produce(const char* row, int32_t form, void** first) {
  layout_case layout;
  parse_layout(row, &layout);
  const size_t size = (size_t)layout.length * item_size(&layout);
  buffer* owner = malloc(sizeof *owner + size);
  if (!owner) return NULL;
  owner->size = size;
  const DLTensor literal = describe_layout(&layout, (unsigned char*)owner->words);
  *first = (void*)((uintptr_t)literal.data + literal.byte_offset);

  DLTensor from_start = literal;
  if (literal.data) {
    from_start.data = owner->words;
    from_start.byte_offset = (uintptr_t)*first - (uintptr_t)owner->words;
  }
  const uint64_t flags = form == FORM_READ_ONLY ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  dlpack_tensor tensor;
  DLManagedTensorVersioned* versioned = NULL;
  DLManagedTensor* legacy = NULL;
  if (dlpack_from_pointer(&tensor, &from_start, size, flags, release_buffer, owner, &error) ||
      (form == FORM_LEGACY ? dlpack_into_legacy_raw(&tensor, &legacy, &error)
                           : dlpack_into_raw(&tensor, &versioned, &error))) {
    fprintf(stderr, "%s: %s\n", layout.name, error.message);
    dlpack_release(&tensor);
    return NULL;
  }

  /* The helpers fold the offset and spell out the strides. Consumers must cope with neither. */
  DLTensor* exported = legacy ? &legacy->dl_tensor : &versioned->dl_tensor;
  if (layout.element_count > 0 && exported->data != *first) return NULL;
  exported->data = literal.data;
  exported->byte_offset = literal.byte_offset;
  if (!literal.shape) exported->shape = NULL;
  if (!literal.strides) exported->strides = NULL;
  return legacy ? (void*)legacy : (void*)versioned;
}

static const char* check_held(void) {
  const dlpack_tensor* tensor = &held.tensor;
  const layout_case* layout = &held.layout;
  int64_t strides[DLPACK_MAX_NDIM];
  if (dlpack_check(tensor, layout->dtype, layout->ndim, layout->shape.items,
                   dlpack_device(kDLCPU, 0), &error)) {
    return error.message;
  }
  if (dlpack_is_read_only(tensor) != (held.form != FORM_VERSIONED)) return "wrong read-only flag";
  if (layout->element_count == 0) return NULL;
  dlpack_strides(tensor, strides);
  for (int32_t axis = 0; axis < layout->ndim; ++axis) {
    const bool matters = layout->shape.items[axis] > 1;
    if (matters && strides[axis] != layout->expected_strides.items[axis]) return "wrong strides";
  }
  if (dlpack_address(tensor) != held.first) return "not the producer's memory";
  return has_values(layout, tensor) ? NULL : "wrong values";
}

const char* peer_consume(void* managed, int32_t form, const char* row, const void* first) {
  dlpack_release(&held.tensor);
  parse_layout(row, &held.layout);
  held.form = form;
  held.first = first;
  const dlpack_status status = form == FORM_LEGACY
                                   ? dlpack_from_legacy_raw(&held.tensor, managed, false, &error)
                                   : dlpack_from_raw(&held.tensor, managed, &error);
  return status == DLPACK_OK ? check_held() : error.message;
}

static void* release_held(void* unused) {
  dlpack_release(&held.tensor);
  return unused;
}

const char* peer_finish(int32_t on_new_thread) {
  const char* fault = check_held();
  pthread_t thread;
  if (!on_new_thread) {
    release_held(NULL);
  } else if (pthread_create(&thread, NULL, release_held, NULL) || pthread_join(thread, NULL)) {
    return "no thread";
  }
  return fault;
}
