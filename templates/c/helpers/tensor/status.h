/** Status codes, and the messages that go with them. */

#ifndef DLPACK_TENSOR_STATUS_H_
#define DLPACK_TENSOR_STATUS_H_

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

/** The result of a call that can fail. Later releases may add values. */
typedef enum dlpack_status {
  DLPACK_OK = 0,
  /** The producer follows another major version of DLPack. */
  DLPACK_ERROR_VERSION,
  /** The metadata describes no tensor: a negative extent, say, or a null pointer. */
  DLPACK_ERROR_MALFORMED,
  /** The rank is over DLPACK_MAX_NDIM, or a size is over PTRDIFF_MAX. */
  DLPACK_ERROR_TOO_LARGE,
  /** An index is outside the shape, or a layout does not fit its buffer. */
  DLPACK_ERROR_OUT_OF_BOUNDS,
  /** The dtype or the shape is not the one asked for. */
  DLPACK_ERROR_MISMATCH,
  /** The elements are on another device than the one that needs them. */
  DLPACK_ERROR_WRONG_DEVICE,
  /** The tensor is read-only. */
  DLPACK_ERROR_READ_ONLY,
  /** The elements are not aligned for their type. */
  DLPACK_ERROR_MISALIGNED,
  /** The elements do not lie side by side in C order. */
  DLPACK_ERROR_NOT_CONTIGUOUS,
  /** A bool element is neither 0 nor 1. */
  DLPACK_ERROR_INVALID_VALUE,
  /** The operation has no way to express this tensor. */
  DLPACK_ERROR_UNSUPPORTED,
  /** The text names no dtype or device. */
  DLPACK_ERROR_PARSE,
  /** An allocation failed. */
  DLPACK_ERROR_OUT_OF_MEMORY,
  /** The tensor was released or exported, or was never filled; or the handle is closed. */
  DLPACK_ERROR_RELEASED,
  /** What may be written to can also be reached by another index or another argument. */
  DLPACK_ERROR_OVERLAP,
  /** A call made inside another needs an object that is in use. */
  DLPACK_ERROR_BUSY,
  /** An exported function returned an error of its own. */
  DLPACK_ERROR_FAILED,
  /** An exported function panicked. */
  DLPACK_ERROR_PANIC,
  /** A library's function has changed since its wrapper was generated. */
  DLPACK_ERROR_STALE
} dlpack_status;

/**
 * Where a failed call says what came and what was expected. A message that is cut ends in "...".
 * Pass NULL to go without.
 */
typedef struct dlpack_error {
  char message[512];
} dlpack_error;

/** A few words for a status. Never NULL. */
static inline const char* dlpack_status_name(dlpack_status status) {
  switch (status) {
    case DLPACK_OK: return "ok";
    case DLPACK_ERROR_VERSION: return "other major version";
    case DLPACK_ERROR_MALFORMED: return "malformed";
    case DLPACK_ERROR_TOO_LARGE: return "too large";
    case DLPACK_ERROR_OUT_OF_BOUNDS: return "out of bounds";
    case DLPACK_ERROR_MISMATCH: return "mismatch";
    case DLPACK_ERROR_WRONG_DEVICE: return "wrong device";
    case DLPACK_ERROR_READ_ONLY: return "read-only";
    case DLPACK_ERROR_MISALIGNED: return "misaligned";
    case DLPACK_ERROR_NOT_CONTIGUOUS: return "not contiguous";
    case DLPACK_ERROR_INVALID_VALUE: return "invalid value";
    case DLPACK_ERROR_UNSUPPORTED: return "unsupported";
    case DLPACK_ERROR_PARSE: return "unknown name";
    case DLPACK_ERROR_OUT_OF_MEMORY: return "out of memory";
    case DLPACK_ERROR_RELEASED: return "released";
    case DLPACK_ERROR_OVERLAP: return "overlap";
    case DLPACK_ERROR_BUSY: return "busy";
    case DLPACK_ERROR_FAILED: return "failed";
    case DLPACK_ERROR_PANIC: return "panic";
    case DLPACK_ERROR_STALE: return "stale wrapper";
  }
  return "unknown status";
}

#if defined(__GNUC__) && !defined(_WIN32)
#define DLPACK_PRINTF_(format_at) __attribute__((format(printf, format_at, format_at + 1)))
#else
#define DLPACK_PRINTF_(format_at)
#endif

#define DLPACK_TRY_(call)                           \
  do {                                              \
    const dlpack_status tried_ = (call);            \
    if (tried_ != DLPACK_OK) return tried_;         \
  } while (0)

/* Text that is cut at `size`, while `length` counts all of it, as with snprintf. */
typedef struct dlpack_text_ {
  char* start;
  size_t size;
  size_t length;
  int marks_cut;
} dlpack_text_;

static inline dlpack_text_ dlpack_text_in_(char* start, size_t size) {
  const dlpack_text_ text = {start, start ? size : 0, 0, 0};
  if (text.size > 0) start[0] = '\0';
  return text;
}

static inline dlpack_text_ dlpack_message_(dlpack_error* error) {
  dlpack_text_ text = dlpack_text_in_(error ? error->message : NULL, sizeof error->message);
  text.marks_cut = error != NULL;
  return text;
}

DLPACK_PRINTF_(2) static inline void dlpack_append_(dlpack_text_* text, const char* format, ...) {
  const size_t room = text->length < text->size ? text->size - text->length : 0;
  va_list arguments;
  va_start(arguments, format);
  const int added = vsnprintf(room ? text->start + text->length : NULL, room, format, arguments);
  va_end(arguments);
  if (added > 0) text->length += (size_t)added;
  if (text->marks_cut && text->length >= text->size) {
    memcpy(text->start + text->size - sizeof "...", "...", sizeof "...");
  }
}

/* A macro, so that compilers and analysers see which status comes back. */
#define DLPACK_FAIL_(error, status, ...)            \
  do {                                              \
    dlpack_text_ message_ = dlpack_message_(error); \
    dlpack_append_(&message_, __VA_ARGS__);         \
    return status;                                  \
  } while (0)

#endif /* DLPACK_TENSOR_STATUS_H_ */
