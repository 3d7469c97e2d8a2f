/* Properties, saving, and a function's own errors. */

#include "support.h"

static fixture_Shelf* shelf(void) {
  fixture_Shelf* made;
  CALL(Shelf_new, 4, NULL, &made);
  CALL(Shelf_put, made, "ab", NULL);
  CALL(Shelf_put, made, "c", NULL);
  return made;
}

static void say_width(const fixture_Shelf* object) {
  size_t width;
  CALL(Shelf_width, object, &width);
  say("%zu", width);
}

static void say_shelf(const fixture_Shelf* object) {
  char* text;
  CALL(Shelf_to_string, object, &text);
  say_text(text);
}

static void properties(void) {
  fixture_Shelf *full = shelf(), *other;
  size_t count;
  say_width(full);
  CALL(Shelf_count, full, &count);
  say("%zu", count);
  say_shelf(full);
  fixture_Options* options;
  CALL(Shelf_new, 9, &(fixture_Options){.leaf_size = 2}, &other);
  CALL(Shelf_options, other, &options);
  say("%zu", options->leaf_size);
  fixture_free_result(options);
  fixture_free_Shelf(other);
  end("properties");

  fixture_blob* bytes;
  CALL(Shelf_to_bytes, full, &bytes);
  CALL(Shelf_from_bytes, bytes, &other, NULL);
  say_shelf(other);
  say_width(other);
  fixture_free_result(bytes);
  fixture_free_Shelf(other);
  fixture_free_Shelf(full);
  end("saved");
}

/* Releases the error. */
static void say_thrown(fixture_ShelfError* thrown) {
  switch (thrown->variant) {
    case fixture_ShelfError_Empty: say("Empty"); break;
    case fixture_ShelfError_Damaged: say("Damaged"); break;
    case fixture_ShelfError_Missing: say("Missing %s", thrown->fields.missing->value.data); break;
    case fixture_ShelfError_Width:
      say("Width %zu %zu", thrown->fields.width->expected, thrown->fields.width->got);
      break;
    case fixture_ShelfError_Taken:
      say_texts(thrown->fields.taken->message);
      say_tensor(thrown->fields.taken->status);
  }
  fixture_free_result(thrown);
}

static void typed_errors(void) {
  fixture_Shelf *full = shelf(), *empty;
  fixture_ShelfError* thrown;
  FAILS("error_message", Shelf_put, full, "lengthy", NULL);
  fixture_Shelf_put(full, "lengthy", &thrown, &error);
  say_thrown(thrown);
  fixture_Shelf_find(full, "x", NULL, &thrown, NULL);
  say_thrown(thrown);
  end("error_fields");

  CALL(Shelf_new, 4, NULL, &empty);
  fixture_Shelf_find(empty, "x", NULL, &thrown, &error);
  say_thrown(thrown);
  fixture_free_Shelf(empty);
  fixture_Shelf_from_bytes(&(fixture_blob){0}, &empty, &thrown, &error);
  say_thrown(thrown);
  end("error_without_fields");

  /* An error that nobody asks for is released too. */
  fixture_Shelf_put(full, "c", NULL, NULL);
  fixture_Shelf_put(full, "c", &thrown, &error);
  say_thrown(thrown);
  say_live();
  end("error_with_tensor");

  fixture_free_Shelf(full);
  const dlpack_status status = fixture_Shelf_put(full, "a", &thrown, &error);
  report("untyped_beside_typed", status, thrown ? "it has a variant" : error.message);
}
