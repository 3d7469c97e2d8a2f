/* What the C cases are written with. */

#ifndef TESTS_SUPPORT_H_
#define TESTS_SUPPORT_H_

#include <fixture.h>

#include "report.h"

typedef struct DLManagedTensorVersioned Managed;

static dlpack_error error;
static char said[1024];

/* Adds a value to the text of the case in progress. */
DLPACK_PRINTF_(1) static void say(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (said[0]) strcat(said, " ");
  vsnprintf(said + strlen(said), sizeof said - strlen(said), format, arguments);
  va_end(arguments);
}

static void end(const char* name) {
  report(name, DLPACK_OK, said);
  said[0] = '\0';
}

static void must_succeed(dlpack_status status, int line) {
  if (status == DLPACK_OK) return;
  fprintf(stderr, "line %d: %s\n", line, error.message);
  exit(1);
}

/* Calls a function of the fixture, which must succeed. */
#define CALL(function, ...) must_succeed(fixture_##function(__VA_ARGS__, &error), __LINE__)
/* A whole case, of a call that should fail. */
#define FAILS(name, function, ...) report(name, fixture_##function(__VA_ARGS__, &error), error.message)

#define P {0, 3, 4, 1, 2, 2}
#define V {1, 2, 3, 4}

#define AXES(...) ((int64_t[]){__VA_ARGS__})
#define LEND(dtype, data, ...)                                                                \
  dlpack_lend(dlpack_cpu_tensor(data, DLPACK_DTYPE(dtype),                                    \
                                sizeof AXES(__VA_ARGS__) / sizeof(int64_t), AXES(__VA_ARGS__)), \
              0)

static void say_bool(bool value) { say("%s", value ? "true" : "false"); }

static void say_floats(const float* values, int count) {
  for (int at = 0; at < count; ++at) say("%g", values[at]);
}

/* Releases the text. */
static void say_text(char* text) {
  say("%s", text ? text : "none");
  fixture_free_String(text);
}

static void say_texts(fixture_list_text texts) {
  for (size_t at = 0; at < texts.count; ++at) say("%s", texts.items[at].data);
}

static void say_tensor(const Managed* managed) {
  if (!managed) {
    say("none");
    return;
  }
  dlpack_tensor tensor;
  char description[64];
  must_succeed(dlpack_borrow(&tensor, &managed->dl_tensor, managed->flags, &error), __LINE__);
  dlpack_describe(&tensor, description, sizeof description);
  say("%s:", description);
  const void* first = dlpack_address(&tensor);
  for (int64_t at = 0; at < tensor.element_count; ++at) {
    const DLDataType dtype = tensor.dl_tensor.dtype;
    if (dtype.code == kDLFloat) {
      say("%g", ((const float*)first)[at]);
    } else {
      say("%" PRId64, dtype.bits == 32 ? ((const int32_t*)first)[at] : ((const int64_t*)first)[at]);
    }
  }
}

static void release(Managed* managed) { managed->deleter(managed); }

static void say_and_release(Managed* managed) {
  say_tensor(managed);
  release(managed);
}

static void say_live(void) {
  size_t live;
  CALL(live, &live);
  say("%zu", live);
}

static Managed* ramp(uint8_t rows) {
  Managed* result;
  CALL(ramp, rows, &result);
  return result;
}

static fixture_Counter* counter(int64_t start) {
  fixture_Counter* result;
  CALL(Counter_new, start, &result);
  return result;
}

static void say_value(const fixture_Counter* object) {
  int64_t value;
  CALL(Counter_value, object, &value);
  say("%" PRId64, value);
}

#endif /* TESTS_SUPPORT_H_ */
