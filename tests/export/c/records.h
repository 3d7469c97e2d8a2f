/* Records, tuples, arrays, blobs, paths and constants. */

#include "support.h"

static void say_options(const fixture_Options* options) {
  say("%zu %d %s %g", options->leaf_size, *options->rounding, options->label.data, options->radius);
}

static fixture_Options with_leaf_size(size_t leaf_size) {
  fixture_Options options = fixture_Options_defaults();
  options.leaf_size = leaf_size;
  return options;
}

static void plain_records(void) {
  char* text;
  const fixture_Options usual = fixture_Options_defaults(), modest = with_leaf_size(2);
  CALL(show_options, &usual, &text);
  say_text(text);
  end("record_defaults");
  FAILS("null_record", show_options, NULL, &text);

  const fixture_Sample sample = {
      .tag = 200,
      .weight = -0.5,
      .position = {1, 2, 3},
      .span = {-2, UINT64_C(1) << 40},
      .limit = &(int32_t){0},
      .options = {3, &(fixture_Rounding){fixture_Rounding_Up}, fixture_text_of("é"), 1.5},
  };
  CALL(show_sample, &sample, &text);
  say_text(text);
  end("record_argument");

  fixture_Sample* made;
  CALL(make_sample, &made);
  say("%d %g", made->tag, made->weight);
  say_bool(made->is_set);
  say_floats(made->position, 3);
  say("%d %" PRIu64 " %d", made->span.item0, made->span.item1, *made->limit);
  say_options(&made->options);
  fixture_free_result(made);
  end("record_result");

  for (int is_absent = 0; is_absent < 2; ++is_absent) {
    fixture_Options* echoed;
    CALL(echo_optional_options, is_absent ? NULL : &modest, &echoed);
    echoed ? say("%zu", echoed->leaf_size) : say("none");
    fixture_free_result(echoed);
  }
  end("optional_record");
}

static void records_with_resources(void) {
  char* text;
  fixture_Neighbours* found;
  CALL(neighbours, 2, &found);
  say_tensor(found->ids);
  say_texts(found->labels);
  fixture_free_result(found);
  end("record_with_tensor");
  for (int64_t count = 2; count >= 0; count -= 2) {
    CALL(neighbours, count, &found);
    CALL(show_neighbours, found, &text);
    say_text(text);
    fixture_free_result(found);
  }
  end("record_goes_back");

  fixture_Bundle* bundle;
  CALL(bundle, 4, true, &bundle);
  say_value(bundle->counter);
  say_value(bundle->spare);
  say_live();
  fixture_free_result(bundle);
  say_live();
  end("record_with_objects");

  float values[] = V;
  Managed target = LEND(FLOAT32, values, 2), source = LEND(FLOAT32, values + 2, 2);
  fixture_Transfer transfer = {&target, &source, counter(2)};
  CALL(transfer, &transfer);
  say_floats(values, 4);
  end("record_with_views");
  fixture_free_Counter(transfer.factor);
  transfer.factor = NULL;
  source.dl_tensor.data = values + 1;
  FAILS("overlap_in_record", transfer, &transfer);
  Managed wrong = LEND(FLOAT32, values, 1);
  FAILS("wrong_field", show_neighbours, &(fixture_Neighbours){.ids = &wrong}, &text);
}

static void small_compounds(void) {
  char* text;
  const fixture_tuple2_u8_text pair = {1, {"a", 1}};
  const fixture_tuple2_u32_u32 size = {4, 5};
  int16_t corner[] = {2, -3};
  for (int is_absent = 0; is_absent < 2; ++is_absent) {
    CALL(show_pair, &pair, corner, is_absent ? NULL : &size, &text);
    say_text(text);
  }
  end("tuples_and_arrays");

  const uint8_t bytes[] = {1, 0, 255};
  const fixture_blob three = {bytes, 3}, none = {NULL, 0};
  fixture_blob* reversed;
  CALL(reverse_blob, &three, &reversed);
  for (size_t at = 0; at < reversed->length; ++at) say("%d", reversed->data[at]);
  fixture_free_result(reversed);
  CALL(reverse_blob, &none, &reversed);
  say("%zu", reversed->length);
  fixture_free_result(reversed);
  end("blob");

  const fixture_path folder = fixture_text_of("données"), name = fixture_text_of("a.bin");
  fixture_path* joined;
  CALL(join_path, &folder, &name, &joined);
  say("%s", joined->data);
  if (strchr(said, '\\')) *strchr(said, '\\') = '/';
  fixture_free_result(joined);
  end("path");

  say("%" PRIu32 " %d", fixture_MOST_NEIGHBOURS, fixture_USUAL_ROUNDING);
  say_bool(fixture_TENTH == (float)0.1);
  say_bool(fixture_HIGHEST == UINT64_MAX);
  say_bool(strcmp(fixture_GREETING, "\"naïve\" \\ 🦀\n") == 0);
  end("constants");

  uint8_t one, two;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  CALL(outdated, &one);
#pragma GCC diagnostic pop
  CALL(unlisted, &two);
  say("%d %d", one, two);
  end("deprecated_and_hidden");
}
