/** Passing tensors to a library's exported functions. */

#ifndef DLPACK_TENSOR_CALL_H_
#define DLPACK_TENSOR_CALL_H_

#include "ownership.h"

/**
 * A struct with no deleter, whose address lends `description` to a call. `flags` are
 * `DLPACK_FLAG_BITMASK_` bits, or 0. Nothing is copied or checked here.
 */
static inline struct DLManagedTensorVersioned dlpack_lend(DLTensor description, uint64_t flags) {
  const struct DLManagedTensorVersioned lent = {
      {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION}, NULL, NULL, flags, description};
  return lent;
}

/* A wrapper's own code uses the items that it marks as deprecated. */
#if defined(__GNUC__) || defined(__clang__)
#define DLPACK_DEPRECATED_(note) __attribute__((__deprecated__(note)))
#define DLPACK_DEPRECATED_MEMBER_(note) DLPACK_DEPRECATED_(note)
#define DLPACK_BEGIN_WRAPPER_ \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")
#define DLPACK_END_WRAPPER_ _Pragma("GCC diagnostic pop")
#elif defined(_MSC_VER)
#define DLPACK_DEPRECATED_(note) __declspec(deprecated(note))
#define DLPACK_DEPRECATED_MEMBER_(note)
#define DLPACK_BEGIN_WRAPPER_ __pragma(warning(push)) __pragma(warning(disable : 4996))
#define DLPACK_END_WRAPPER_ __pragma(warning(pop))
#else
#define DLPACK_DEPRECATED_(note)
#define DLPACK_DEPRECATED_MEMBER_(note)
#define DLPACK_BEGIN_WRAPPER_
#define DLPACK_END_WRAPPER_
#endif

/* What a function with an error of its own writes after a failure. */
typedef struct dlpack_failure_ {
  dlpack_error error;
  void* thrown;
} dlpack_failure_;

/* A function of any signature. It is cast back to its own before a call. */
typedef void (*dlpack_function_)(void);

/* A library's lookup. It gives NULL unless it has the symbol, with that checksum. */
typedef dlpack_function_ (*dlpack_lookup_)(const char* symbol, uint32_t checksum);

/* Looks a function up once. Threads that race store the same address, so no order is needed. */
static inline dlpack_function_ dlpack_find_(dlpack_function_* cached, dlpack_lookup_ lookup,
                                            const char* symbol, uint32_t checksum) {
#if defined(__GNUC__) || defined(__clang__)
  dlpack_function_ found = __atomic_load_n(cached, __ATOMIC_RELAXED);
  if (!found) __atomic_store_n(cached, found = lookup(symbol, checksum), __ATOMIC_RELAXED);
#else
  /* MSVC reads and writes an aligned volatile pointer in one piece. */
  dlpack_function_ found = *(volatile dlpack_function_*)cached;
  if (!found) *(volatile dlpack_function_*)cached = found = lookup(symbol, checksum);
#endif
  return found;
}

static inline dlpack_status dlpack_stale_(const char* symbol, dlpack_error* error) {
  DLPACK_FAIL_(error, DLPACK_ERROR_STALE,
               "`%s` has changed since this wrapper was generated; generate it again with "
               "`dlpack-gen --library`",
               symbol);
}

#endif /* DLPACK_TENSOR_CALL_H_ */
