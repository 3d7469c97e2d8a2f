/* A function that its library has lost releases the tensors in its argument. It needs no library. */

#include <aligned.h>
#include <assert.h>

static int released;

static void count_release(struct DLManagedTensorVersioned* self) {
  (void)self;
  ++released;
}

dlpack_function_ dlpack_lookup_aligned(const char* symbol, uint32_t checksum) {
  (void)symbol, (void)checksum;
  return NULL;
}

int main(void) {
  struct DLManagedTensorVersioned tensor = {.deleter = count_release};
  struct DLManagedTensorVersioned* three[] = {&tensor, NULL, &tensor};
  aligned_Value values[] = {{{&tensor, {three, 3}}, {three, 3}, &tensor}, {.numbers = &tensor}};
  assert(aligned_cells(&(aligned_list_Value){values, 2}, NULL) == DLPACK_ERROR_STALE);
  assert(released == 3);
  assert(aligned_cells(NULL, NULL) == DLPACK_ERROR_STALE);
  return 0;
}
