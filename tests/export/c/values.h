/* Numbers, text, enums, options, tuples, failures and names. */

#include "support.h"

#define ECHO(name, type, format, value) \
  do {                                  \
    type echoed;                        \
    CALL(echo_##name, value, &echoed);  \
    say("%" format, echoed);            \
  } while (0)

/* Echoes `present`, and then none. */
#define ECHO_OPTIONAL(name, type, present, say_value)                 \
  for (int is_absent = 0; is_absent < 2; ++is_absent) {               \
    fixture_echo_optional_##name##_Result echoed;                     \
    const type value = present;                                       \
    CALL(echo_optional_##name, is_absent ? NULL : &value, &echoed);   \
    echoed.has_value ? say_value(echoed.value) : say("none");         \
  }

static void say_int(int value) { say("%d", value); }

static void numbers(void) {
  ECHO(i8, int8_t, PRId8, INT8_MIN);
  ECHO(i16, int16_t, PRId16, INT16_MIN);
  ECHO(i32, int32_t, PRId32, INT32_MIN);
  ECHO(i64, int64_t, PRId64, INT64_MIN);
  ECHO(isize, ptrdiff_t, "td", PTRDIFF_MIN);
  end("signed_limits");
  ECHO(u8, uint8_t, PRIu8, UINT8_MAX);
  ECHO(u16, uint16_t, PRIu16, UINT16_MAX);
  ECHO(u32, uint32_t, PRIu32, UINT32_MAX);
  ECHO(u64, uint64_t, PRIu64, UINT64_MAX);
  ECHO(usize, size_t, "zu", SIZE_MAX);
  end("unsigned_limits");
  ECHO(f32, float, "g", 1.5f);
  ECHO(f64, double, "g", -0.25);
  end("floats");
  for (int value = 1; value >= 0; --value) {
    bool echoed;
    CALL(echo_bool, value, &echoed);
    say_bool(echoed);
  }
  end("bools");

  fixture_Rounding rounding;
  ECHO(rounding, fixture_Rounding, PRId32, fixture_Rounding_Down);
  ECHO(rounding, fixture_Rounding, PRId32, fixture_Rounding_Nearest);
  ECHO(rounding, fixture_Rounding, PRId32, fixture_Rounding_Up);
  end("enums");
  FAILS("unknown_enum", echo_rounding, 3, &rounding);
  ECHO_OPTIONAL(u8, uint8_t, 0, say_int)
  ECHO_OPTIONAL(bool, bool, false, say_bool)
  ECHO_OPTIONAL(rounding, fixture_Rounding, fixture_Rounding_Up, say_int)
  end("optional_scalars");
}

static void texts(void) {
  char* text;
  CALL(echo_text, "naïve 漢字 🦀", &text);
  say_text(text);
  end("text");
  CALL(echo_text, "", &text);
  say("%zu", strlen(text));
  fixture_free_String(text);
  end("empty_text");
  for (int is_given = 0; is_given < 2; ++is_given) {
    CALL(greet, "Ada", is_given ? "hi" : NULL, &text);
    say_text(text);
  }
  end("optional_text");
  for (int is_absent = 0; is_absent < 2; ++is_absent) {
    CALL(echo_optional_text, is_absent ? NULL : "a", &text);
    say_text(text);
  }
  end("optional_text_result");
  FAILS("null_text", echo_text, NULL, &text);
  FAILS("invalid_utf8", echo_text, "a\xff", &text);
  CALL(character, 0, &text);
  say("%zu", fixture_text_length(text));
  fixture_free_String(text);
  end("zero_in_result");
}

static void tuples(void) {
  for (int32_t divisor = 2; divisor >= 0; divisor -= 2) {
    fixture_divide_Result result;
    CALL(divide, 7, divisor, &result);
    result.has_value ? say("%d %d", result.item0, result.item1) : say("none");
  }
  end("optional_tuple");

  fixture_mixed_Result mixed;
  CALL(mixed, &mixed);
  say("%d %g", mixed.item0, mixed.item1);
  say_bool(mixed.item2);
  say("%d", mixed.has_item3 ? mixed.item3 : 0);
  say_text(mixed.item4);
  say("%d %s", mixed.item5_0, mixed.has_item5_1 ? "some" : "none");
  end("mixed_tuple");
}

static void failures(void) {
  int32_t never;
  CALL(fail, "x", 0);
  say("done");
  end("no_error");
  FAILS("own_error", fail, "naïve", 1);
  fixture_fail("é", 1000, &error);
  say("%ld", characters_in(error.message));
  end("long_error");
  FAILS("panic", explode, "boom", &never);

  CALL(ramp, 1, NULL);
  say("%d", (int)fixture_explode("x", &never, NULL));
  say_live();
  end("no_out_pointers");

  Managed unset;
  fixture_broken_ramps_Result ramps = {&unset, &unset};
  FAILS("broken_result", broken_ramps, &ramps);
  say_bool(!ramps.item0 && !ramps.item1);
  end("zeros_after_failure");
}

static void names(void) {
  uint8_t sum, numbers[6];
  CALL(switch, 1, 2, 3, 4, 5, 6, 7, 8, fixture_Keyword_None, &sum);
  say("%d", sum);
  end("keywords");

  fixture_Awkward* awkward;
  char* text;
  CALL(Awkward_new, &awkward);
  CALL(Awkward_close, awkward, &numbers[0]);
  CALL(Awkward_dispose, awkward, &numbers[1]);
  CALL(Awkward_free, awkward, &numbers[2]);
  CALL(Awkward_delete, awkward, 1, 3, &numbers[3]);
  CALL(Awkward_wait, awkward, &numbers[4]);
  CALL(Awkward_awkward, awkward, &numbers[5]);
  CALL(Awkward_to_string, awkward, &text);
  for (int at = 0; at < 6; ++at) say("%d", numbers[at]);
  say_text(text);
  fixture_free_Awkward(awkward);
  end("taken_names");
}
