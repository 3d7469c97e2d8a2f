/* Lists, and functions for several dtypes. */

#include "support.h"

/* A pointer to a `fixture_list_NAME` of the items. */
#define LIST(name, type, ...) \
  (&(fixture_list_##name){(type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)})
#define TEXTS(...) LIST(text, fixture_text, __VA_ARGS__)
#define TENSORS(...) LIST(tensor, Managed*, __VA_ARGS__)
#define COUNTERS(...) LIST(Counter, fixture_Counter*, __VA_ARGS__)
#define PAIRS(...) LIST(tuple2_tensor_tensor, fixture_tuple2_tensor_tensor, __VA_ARGS__)

static void lists_of_text(void) {
  char* text;
  CALL(join_texts, TEXTS({"a", 1}, {NULL, 0}, {"é", 2}), &text);
  say_text(text);
  CALL(join_texts, &(fixture_list_text){0}, &text);
  say("%zu", fixture_text_length(text));
  fixture_free_String(text);
  end("list_of_text");
  FAILS("bad_text_in_list", join_texts, TEXTS({"a", 1}, {"\xff", 1}), &text);
  FAILS("too_many_items", join_texts, &(fixture_list_text){.count = 100000001}, &text);

  fixture_list_list_text* lines;
  CALL(split_lines, TEXTS({"a\0b", 3}), &lines);
  say("%zu", lines->items[0].items[0].length);
  fixture_free_result(lines);
  end("zero_in_list");
  CALL(split_lines, TEXTS({"a b", 3}, {"", 0}, {"c", 1}), &lines);
  for (size_t at = 0; at < lines->count; ++at) say("%zu", lines->items[at].count);
  for (size_t at = 0; at < lines->count; ++at) say_texts(lines->items[at]);
  fixture_free_result(lines);
  end("nested_result");
}

static void nested_lists(void) {
  char* text;
  const fixture_Rounding up = fixture_Rounding_Up, unknown = 3;
  const fixture_Rounding *good[] = {&up, NULL}, *bad[] = {&up, &unknown};
  const fixture_list_optional_Rounding rows[] = {{good, 2}, {NULL, 0}, {bad, 2}};
  const fixture_list_list_optional_Rounding first = {rows, 2}, last = {rows + 1, 2};
  const fixture_tuple2_blob_i8 pair = {{(const uint8_t[]){1, 2}, 2}, -1};
  const fixture_list_tuple2_blob_i8 pairs = {&pair, 1}, no_pairs = {NULL, 0};
  CALL(show_nested, &first, &pairs, &text);
  say_text(text);
  CALL(show_nested, NULL, &no_pairs, &text);
  say_text(text);
  end("nested_argument");
  FAILS("bad_item_deep", show_nested, &last, &no_pairs, &text);

  const fixture_Options modest = {.leaf_size = 2};
  fixture_tuple2_list_optional_Options_u32* reversed;
  CALL(reverse_options, LIST(optional_Options, const fixture_Options*, &modest, NULL), &reversed);
  for (size_t at = 0; at < reversed->item0.count; ++at) {
    const fixture_Options* item = reversed->item0.items[at];
    item ? say("%zu", item->leaf_size) : say("none");
  }
  say("%" PRIu32, reversed->item1);
  fixture_free_result(reversed);
  CALL(reverse_options, &(fixture_list_optional_Options){0}, &reversed);
  say("%" PRIu32, reversed->item1);
  fixture_free_result(reversed);
  CALL(reverse_options, NULL, &reversed);
  say(reversed ? "some" : "none");
  end("optional_items");
}

static void lists_of_tensors(void) {
  float values[] = V;
  int32_t zero = 0;
  Managed *result, index = LEND(INT32, &zero, 1), whole = LEND(FLOAT32, values, 4);
  Managed first = LEND(FLOAT32, values, 1), rest = LEND(FLOAT32, values + 1, 3);
  CALL(sum_batches, TENSORS(&first, &rest, &whole), &result);
  say_and_release(result);
  end("list_of_views");
  FAILS("wrong_item", sum_batches, TENSORS(&whole, &index), &result);

  Managed low = LEND(FLOAT32, values, 2), high = LEND(FLOAT32, values + 2, 2);
  Managed last = LEND(FLOAT32, values + 3, 1), middle = LEND(FLOAT32, values + 1, 2);
  CALL(number_batches, TENSORS(&high, &low));
  say_floats(values, 4);
  end("list_of_written");
  FAILS("overlap_in_list", number_batches, TENSORS(&low, &last, &middle));

  fixture_list_tensor* ramps;
  CALL(ramps, 2, &ramps);
  say("%zu", ramps->count);
  result = ramps->items[0];
  ramps->items[0] = NULL;
  fixture_free_result(ramps);
  say_and_release(result);
  say_live();
  end("list_of_tensors");
  FAILS("broken_item", ramps_with_a_broken_one, NULL);

  CALL(last_given, PAIRS({ramp(2), &index}, {ramp(1), &index}), &result);
  say_tensor(result);
  say_live();
  release(result);
  end("given_in_list");
  FAILS("given_in_refused_list", last_given,
        PAIRS({ramp(1), &index}, {ramp(1), &first}, {ramp(1), &index}), &result);
}

static void lists_of_objects(void) {
  int64_t total;
  fixture_list_Counter* counters;
  CALL(counters, 3, &counters);
  fixture_Counter** const items = counters->items;
  CALL(increment_all, counters);
  CALL(total_of, COUNTERS(items[0], items[2], items[2]), &total);
  say("%" PRId64, total);
  say_live();
  end("list_of_objects");
  FAILS("object_twice_in_list", increment_all, COUNTERS(items[0], items[1], items[0]));
  fixture_free_Counter(items[1]);
  FAILS("closed_in_list", total_of, counters, &total);
  items[1] = NULL;
  fixture_free_result(counters);
  say_live();
  end("nothing_of_lists_is_left");
}

static void dtypes(void) {
  float floats[] = V, two = 2;
  int32_t integers[] = {1, 2}, three = 3;
  Managed *old, values = LEND(FLOAT32, floats, 4), factor = LEND(FLOAT32, &two, 1);
  CALL(scale, &values, &factor, &old);
  say_and_release(old);
  say_floats(floats, 4);
  values = LEND(INT32, integers, 2), factor = LEND(INT32, &three, 1);
  CALL(scale, &values, &factor, &old);
  say_and_release(old);
  say("%d %d", integers[0], integers[1]);
  end("each_dtype");

  int64_t zeros[2] = {0};
  Managed wide = LEND(FLOAT64, zeros, 1), byte = LEND(UINT8, zeros, 1);
  Managed large = LEND(INT64, zeros, 1), other = LEND(INT64, zeros + 1, 1);
  fixture_widths_Result widths;
  CALL(widths, TENSORS(&wide), &factor, &widths);
  say("%zu %zu", widths.item0, widths.item1);
  CALL(widths, TENSORS(&byte), &large, &widths);
  say("%zu %zu", widths.item0, widths.item1);
  end("two_dtypes");
  FAILS("no_such_dtype", scale, &large, &other, &old);
  FAILS("mixed_dtypes", widths, TENSORS(&wide, &byte), &factor, &widths);
}
