/* Functions that take a stream. */

#include "support.h"

static void say_on_stream(const Managed* other, void* stream) {
  fixture_on_stream_Result result;
  CALL(on_stream, ramp(1), other, stream, &result);
  say_tensor(result.item0);
  release(result.item0);
  say("%zu", result.item1);
}

static void streams(void) {
  float vector[] = {1, 2, 3, 4};
  const Managed lent = LEND(FLOAT32, vector, 4);
  void* const stream = (void*)(uintptr_t)4096;
  size_t given, absent;
  CALL(stream_of, &lent, stream, &given);
  CALL(stream_of, &lent, NULL, &absent);
  say("%zu %zu", given, absent);
  end("stream");

  CALL(stream_of, &lent, (void*)UINTPTR_MAX, &given);
  say_bool(given == SIZE_MAX);
  end("stream_keeps_all_bits");

  CALL(stream_between, 1, stream, 2, &given);
  CALL(stream_between, 1, NULL, 2, &absent);
  say("%zu %zu", given, absent);
  end("stream_between");

  say_on_stream(&lent, stream);
  say_on_stream(NULL, NULL);
  end("stream_with_given");
}
