/* Runs the cases of cases.tsv from C. */

#include "callbacks.h"
#include "classes.h"
#include "lists.h"
#include "objects.h"
#include "records.h"
#include "streams.h"
#include "tensors.h"
#include "values.h"

static void seven_calls(void) {
  static fixture_Shelf* full;
  if (!full) full = shelf();
  float points[] = P;
  const Managed lent = LEND(FLOAT32, points, 2, 3);
  char* text;
  CALL(translate, &lent, 1);
  CALL(echo_text, "some text that is long enough to show if it leaks", &text);
  fixture_free_String(text);
  release(ramp(4));
  fixture_free_Counter(counter(0));
  fixture_list_list_text* lines;
  CALL(split_lines, TEXTS({"some words", 10}), &lines);
  fixture_free_result(lines);
  fixture_Shelf_put(full, "c", NULL, &error);
  fixture_fail("x", 100, &error);
}

static void stale(void) {
  int32_t number;
  char* text;
  FAILS("stale_signature", twice, 2, &number);
  FAILS("stale_enum", echo_rounding, fixture_Rounding_Up, &number);
  CALL(greet, "Ada", NULL, &text);
  say_text(text);
  end("stale_others");
}

int main(int count, char** arguments) {
  const char* mode = arguments[count - 1];
  if (strcmp(mode, "stale") == 0) {
    stale();
  } else if (strcmp(mode, "growth") == 0) {
    say_bool(does_not_grow(seven_calls));
    end("million_calls");
  } else {
    void (*const groups[])(void) = {
        numbers, texts, tuples, failures, names, written, read_only, refused, owned, streams,
        objects, reentry, threads, plain_records, records_with_resources, small_compounds,
        lists_of_text, nested_lists, lists_of_tensors, lists_of_objects, dtypes, properties,
        typed_errors, simple_callbacks, callbacks_with_compounds, callbacks_that_come_back};
    for (size_t at = 0; at < sizeof groups / sizeof *groups; ++at) groups[at]();
    say_live();
    end("nothing_is_left");
  }
  return 0;
}
