/* Makes each mistake that the wrappers' tests rely on holding.c to count. */

#include <assert.h>
#include <string.h>

#include "holding.h"

/* Asserts that the calls since the last time have counted a fault. */
#define ASSERT_COUNTED()               \
  do {                                 \
    assert(holding_faults() > faults); \
    faults = holding_faults();         \
  } while (0)

int main(void) {
  int faults = 0;

  holding_context* context = holding_context_new();
  holding_stream* stream = holding_context_stream(context);
  assert(holding_stream_size(stream) == 4 && holding_live() == 2);
  holding_stream_free(stream);
  holding_context_free(context);
  assert(holding_live() == 0 && holding_faults() == 0);

  holding_context_free(context);
  ASSERT_COUNTED();
  assert(strstr(holding_first_fault(), "after its release") && holding_live() == 0);

  context = holding_context_new();
  stream = holding_context_stream(context);
  holding_context_free(context);
  ASSERT_COUNTED();
  holding_stream_size(stream);
  ASSERT_COUNTED();

  DLManagedTensorVersioned* rows = holding_ones(3);
  holding_index* index = holding_index_new(&rows->dl_tensor);
  assert(holding_index_sum(index) == 3 && holding_faults() == faults);
  rows->deleter(rows);
  holding_index_free(index);
  ASSERT_COUNTED();

  char label[] = "label";
  index = holding_index_new(NULL);
  holding_index_set_label(index, label);
  label[0] = 0;
  holding_index_label(index);
  ASSERT_COUNTED();
  return 0;
}
