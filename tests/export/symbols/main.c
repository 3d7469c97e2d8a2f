/* Two libraries with a common dependency, and with functions named as the C library's are. */

#define _POSIX_C_SOURCE 200809L

/* Our headers come after one declaration of the C library's, and before the other. */
#include <stdlib.h>

#include <aligned.h>
#include <clock.h>

#include <assert.h>
#include <time.h>

static void expect_books(size_t in_clock, size_t in_aligned) {
  size_t count;
  assert(clock_books(&count, NULL) == DLPACK_OK && count == in_clock);
  assert(aligned_books(&count, NULL) == DLPACK_OK && count == in_aligned);
}

static void each_library_has_its_own_objects(void) {
  clock_Book* first;
  aligned_Book* second;
  uint32_t pages;
  assert(clock_Book_new(1, &first, NULL) == DLPACK_OK);
  expect_books(1, 0);
  assert(aligned_Book_new(2, &second, NULL) == DLPACK_OK);
  expect_books(1, 1);

  assert(aligned_Book_pages((aligned_Book*)first, &pages, NULL) == DLPACK_ERROR_MISMATCH);
  assert(clock_Book_pages((clock_Book*)second, &pages, NULL) == DLPACK_ERROR_MISMATCH);
  aligned_free_Book((aligned_Book*)first);
  clock_free_Book((clock_Book*)second);
  assert(clock_Book_pages(first, &pages, NULL) == DLPACK_OK && pages == 1);
  assert(aligned_Book_pages(second, &pages, NULL) == DLPACK_OK && pages == 2);

  aligned_free_Book(second);
  expect_books(1, 0);
  clock_free_Book(first);
  expect_books(0, 0);
}

static void the_c_library_keeps_its_functions(void) {
  struct timespec now = {0, 0};
  assert(clock_gettime(CLOCK_REALTIME, &now) == 0 && now.tv_sec > 0);
  void* volatile block = aligned_alloc(64, 64);
  assert(block && (uintptr_t)block % 64 == 0);
  free(block);

  uint32_t number;
  assert(clock_gettime_(&number, NULL) == DLPACK_OK && number == 12);
  assert(aligned_alloc_(4, &number, NULL) == DLPACK_OK && number == 5);
}

static void an_item_may_have_a_name_that_the_header_uses(void) {
  aligned_String* object;
  char* text;
  assert(aligned_String_new(&object, NULL) == DLPACK_OK);
  assert(aligned_String_text(object, &text, NULL) == DLPACK_OK && strcmp(text, "text") == 0);
  aligned_free_String(text);
  aligned_free_String_(object);
  assert(aligned_String_text(object, &text, NULL) == DLPACK_ERROR_RELEASED);

  dlpack_error error;
  assert(clock_whole_message(&error) == DLPACK_ERROR_FAILED);
  assert(strlen(error.message) == 511 && strcmp(error.message + 507, "x...") == 0);
  assert(strlen(clock_whole_message_(&error)) == 600);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static void records_and_constants_may_too(void) {
  assert(aligned_EOF == INT64_MIN && isnan(aligned_PATH_MAX) && aligned_OLD == aligned_Kind_Old);
  assert(memcmp(aligned_RGB_, "a\0?" "?/ */", sizeof aligned_RGB_) == 0);

  char* text;
  const aligned_RGB record = aligned_RGB_defaults();
  const aligned_text_ word = aligned_text_of("a");
  assert(aligned_text(&record, &(aligned_list_text){&word, 1}, NULL, &text, NULL) == DLPACK_OK);
  assert(strcmp(text, "RGB { class: Some(7), type: Some(\"é\\0\"), errno: Old, value: \"é\", "
                      "cell: None } [\"a\"] None") == 0);
  aligned_free_String(text);
}

int main(void) {
  each_library_has_its_own_objects();
  the_c_library_keeps_its_functions();
  an_item_may_have_a_name_that_the_header_uses();
  records_and_constants_may_too();
  return 0;
}
