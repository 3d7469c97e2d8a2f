/* Runs the cases of cases.tsv from C. */

#include "objects.h"
#include "streams.h"
#include "tensors.h"
#include "values.h"

static void five_calls(void) {
  float points[] = P;
  const Managed lent = LEND(FLOAT32, points, 2, 3);
  char* text;
  CALL(translate, &lent, 1);
  CALL(echo_text, "some text that is long enough to show if it leaks", &text);
  fixture_free_String(text);
  release(ramp(4));
  fixture_free_Counter(counter(0));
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
    say_bool(does_not_grow(five_calls));
    end("million_calls");
  } else {
    void (*const groups[])(void) = {numbers, texts, tuples,  failures, names,   written, read_only,
                                    refused, owned, streams, objects,  reentry, threads};
    for (size_t at = 0; at < sizeof groups / sizeof *groups; ++at) groups[at]();
    say_live();
    end("nothing_is_left");
  }
  return 0;
}
