/* Callbacks. */

#include "support.h"

/* Defines a callback's function, which succeeds unless its statements return. */
#define CALLBACK_OF(name, Arguments, Result, ...)                                             \
  static int name(void* context, Arguments* arguments, Result* result, dlpack_error* fault) { \
    (void)context, (void)arguments, (void)result, (void)fault;                                \
    __VA_ARGS__;                                                                              \
    return 0;                                                                                 \
  }
#define WITH(type, function, context) (&(fixture_##type){function, context})
#define STEP(name, ...) CALLBACK_OF(name, fixture_callback1_u64_bool_Arguments, bool, __VA_ARGS__)
#define DERIVE(name, ...) CALLBACK_OF(name, fixture_callback2_view_view_Arguments, void, __VA_ARGS__)

static int refuse(dlpack_error* fault) {
  strcpy(fault->message, "no");
  return 1;
}

STEP(stop_at_two, say("%" PRIu64, arguments->item0); *result = arguments->item0 != 2)
STEP(refuse_step, return refuse(fault))
STEP(go_on, *result = true)
STEP(reenter, uint64_t count; CALL(repeat, 3, WITH(callback1_u64_bool, go_on, NULL), &count);
     *result = count == 3)
CALLBACK_OF(act, void, void, if (context) return refuse(fault))

static void simple_callbacks(void) {
  uint64_t count;
  CALL(repeat, 10, WITH(callback1_u64_bool, stop_at_two, NULL), &count);
  say("%" PRIu64, count);
  end("callback");
  FAILS("callback_fails", repeat, 3, WITH(callback1_u64_bool, refuse_step, NULL), &count);
  FAILS("null_callback", repeat, 1, NULL, &count);
  CALL(repeat, 2, WITH(callback1_u64_bool, reenter, NULL), &count);
  say("%" PRIu64, count);
  end("callback_reenters");
  for (int fails = 0; fails < 2; ++fails) {
    char* text;
    CALL(swallow, WITH(callback0, act, fails ? &count : NULL), &text);
    say_text(text);
  }
  end("exception_is_swallowed");
}

static int rename_word(void* context, fixture_callback2_text_u8_optional_text_Arguments* arguments,
                       const fixture_text** result, dlpack_error* fault) {
  static char word[16];
  static fixture_text renamed;
  (void)context, (void)fault;
  snprintf(word, sizeof word, "%s%d", arguments->item0.data, arguments->item1);
  renamed = fixture_text_of(word);
  *result = arguments->item1 ? &renamed : NULL;
  return 0;
}

static int swap_options(void* context,
                        fixture_callback1_list_Options_list_Options_Arguments* arguments,
                        fixture_list_Options* result, dlpack_error* fault) {
  fixture_Options* const swapped = context;
  (void)fault;
  swapped[0] = arguments->item0.items[1], swapped[1] = arguments->item0.items[0];
  *result = (fixture_list_Options){swapped, 2};
  return 0;
}

static int write_twice(void* context, fixture_callback2_view_view_Arguments* arguments,
                       void* result, dlpack_error* fault) {
  const DLTensor *state = &arguments->item0->dl_tensor, *change = &arguments->item1->dl_tensor;
  (void)context, (void)result, (void)fault;
  for (int64_t at = 0; at < state->shape[0]; ++at) {
    ((float*)change->data)[at] = 2 * ((const float*)state->data)[at];
  }
  return 0;
}

CALLBACK_OF(give_back, fixture_callback2_Counter_tensor_tensor_Arguments, Managed*,
            say_value(arguments->item0), *result = arguments->item1, arguments->item1 = NULL)
CALLBACK_OF(lend_context, void, Managed*, *result = context)

static void callbacks_with_compounds(void) {
  const fixture_text items[] = {{"a", 1}, {"b", 1}};
  const fixture_list_text words = {items, 2};
  const fixture_callback2_text_u8_optional_text renamer = {rename_word, NULL};
  for (int is_absent = 0; is_absent < 2; ++is_absent) {
    fixture_list_optional_text* renamed;
    CALL(rename_all, &words, is_absent ? NULL : &renamer, &renamed);
    for (int at = 0; at < 2; ++at) say("%s", renamed->items[at] ? renamed->items[at]->data : "none");
    fixture_free_result(renamed);
  }
  end("optional_callback");

  Managed* result;
  fixture_Options swapped[2];
  CALL(choose_options, WITH(callback1_list_Options_list_Options, swap_options, swapped), &result);
  say_and_release(result);
  end("callback_with_records");

  float values[] = V;
  Managed state = LEND(FLOAT32, values, 4);
  CALL(euler_step, &state, WITH(callback2_view_view, write_twice, NULL));
  say_floats(values, 4);
  end("callback_with_views");

  CALL(trade, WITH(callback2_Counter_tensor_tensor, give_back, NULL), &result);
  say_and_release(result);
  say_live();
  end("callback_with_resources");

  double numbers[] = {1, 2}, sum;
  Managed source = LEND(FLOAT64, numbers, 2);
  CALL(sum_from, WITH(callback0_tensor, lend_context, &source), &sum);
  say("%g", sum);
  end("callback_gives_tensor");
  FAILS("callback_gives_wrong_dtype", sum_from, WITH(callback0_tensor, lend_context, &state), &sum);
}

CALLBACK_OF(read_counter, void, int64_t,
            FAILS("callback_meets_busy_object", Counter_value, context, result))
CALLBACK_OF(close_counter, void, int64_t, size_t live; fixture_free_Counter(context);
            CALL(live, &live); *result = (int64_t)live)
DERIVE(read_state, FAILS("callback_meets_lent_tensor", dot, context, context, NULL))

static void callbacks_that_come_back(void) {
  int64_t sum;
  fixture_Counter* object = counter(1);
  CALL(Counter_add_from, object, WITH(callback0_i64, read_counter, object), &sum);
  CALL(Counter_add_from, object, WITH(callback0_i64, close_counter, object), &sum);
  say("%" PRId64, sum);
  say_live();
  end("callback_closes_object");

  float values[] = V;
  Managed state = LEND(FLOAT32, values, 4);
  CALL(euler_step, &state, WITH(callback2_view_view, read_state, &state));
}
