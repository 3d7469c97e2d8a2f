/* Prints cases as compare.awk reads them. Valid C99 and C++17. */

#ifndef TESTS_REPORT_H_
#define TESTS_REPORT_H_

#include <dlpack/tensor.h>

#ifdef _WIN32
#include <windows.h>
/* It needs windows.h first. */
#include <psapi.h>
#else
#include <sys/resource.h>
#endif

static inline const char* status_word(int status) {
  switch (status) {
    case DLPACK_OK: return "OK";
    case DLPACK_ERROR_VERSION: return "VERSION";
    case DLPACK_ERROR_MALFORMED: return "MALFORMED";
    case DLPACK_ERROR_TOO_LARGE: return "TOO_LARGE";
    case DLPACK_ERROR_OUT_OF_BOUNDS: return "OUT_OF_BOUNDS";
    case DLPACK_ERROR_MISMATCH: return "MISMATCH";
    case DLPACK_ERROR_WRONG_DEVICE: return "WRONG_DEVICE";
    case DLPACK_ERROR_READ_ONLY: return "READ_ONLY";
    case DLPACK_ERROR_MISALIGNED: return "MISALIGNED";
    case DLPACK_ERROR_NOT_CONTIGUOUS: return "NOT_CONTIGUOUS";
    case DLPACK_ERROR_INVALID_VALUE: return "INVALID_VALUE";
    case DLPACK_ERROR_RELEASED: return "RELEASED";
    case DLPACK_ERROR_OVERLAP: return "OVERLAP";
    case DLPACK_ERROR_BUSY: return "BUSY";
    case DLPACK_ERROR_FAILED: return "FAILED";
    case DLPACK_ERROR_PANIC: return "PANIC";
    case DLPACK_ERROR_STALE: return "STALE";
    default: return "OTHER";
  }
}

static inline void report(const char* name, int status, const char* text) {
  printf("%s\t%s\t%s\n", name, status_word(status), text);
}

static inline long characters_in(const char* text) {
  long count = 0;
  for (; *text; ++text) count += (*text & 0xc0) != 0x80;
  return count;
}

static inline long peak_mebibytes(void) {
#ifdef _WIN32
  PROCESS_MEMORY_COUNTERS usage;
  if (!GetProcessMemoryInfo(GetCurrentProcess(), &usage, sizeof usage)) abort();
  return (long)(usage.PeakWorkingSetSize >> 20);
#else
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return usage.ru_maxrss >> 20;
#else
  return usage.ru_maxrss >> 10;
#endif
#endif
}

/* Whether a million calls, seven in each `round`, leave the memory in use as it was. */
static inline bool does_not_grow(void (*round)(void)) {
  long settled = 0;
  for (int done = 0; done < 1000000 / 7 + 1; ++done) {
    if (done == 100000 / 7) settled = peak_mebibytes();
    round();
  }
  return peak_mebibytes() - settled < 16;
}

#endif /* TESTS_REPORT_H_ */
