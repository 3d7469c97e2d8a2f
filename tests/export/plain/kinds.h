/* A function for each way that structs, arrays, handles and callbacks cross in an interface file. */

#ifndef KINDS_H_
#define KINDS_H_

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How many boxes, slots, pipes and blocks of memory have not been released. It aborts if one is
   released twice. */
int64_t kinds_live(void);
void kinds_free(void* memory);
/* Stores "it was refused", "kinds" and null. */
int kinds_last_error(const char** message, const char** origin, void** data);

typedef enum { KINDS_RED = 1, KINDS_BLUE = 2 } kinds_colour;

/* Handles ------------------------------------------------------------------------------------------ */

typedef struct kinds_box kinds_box;
kinds_box* kinds_box_new(int32_t value);
void kinds_box_free(kinds_box* box);
/* Of a box that points to another, it is the sum of both. */
int32_t kinds_box_value(const kinds_box* box);
/* A box inside this one, whose value is one more. */
kinds_box* kinds_box_child(kinds_box* box);
/* A new box that points to this one. */
kinds_box* kinds_box_view(const kinds_box* box);
/* From now on, `box` points to `other`. */
void kinds_box_point(kinds_box* box, const kinds_box* other);
/* A new box with the value 0 that takes this one over, and points to it. */
kinds_box* kinds_box_wrap(kinds_box* inner);
/* `box` takes `inner` over and points to it, unless this fails with 1 because `refuse` is set. */
int kinds_box_adopt(kinds_box* box, kinds_box* inner, bool refuse);
/* Releases it, and returns its value. */
int32_t kinds_box_finish(kinds_box* box);
/* Fails with 1. `kinds_box_error` then gives "the box is full". */
int kinds_box_fill(kinds_box* box);
const char* kinds_box_error(const kinds_box* box);
/* A box that only `kinds_special_free` may release. */
kinds_box* kinds_special_new(int32_t value);
void kinds_special_free(kinds_box* box);

int32_t kinds_sum_boxes(const kinds_box* const* boxes, size_t count);
/* Releases them all and returns their sum, unless this fails with -1 because `refuse` is set. */
int32_t kinds_merge_boxes(kinds_box** boxes, size_t count, bool refuse);
/* Fills in new boxes with the values 0, 1 and so on, which point to `parent`. That at `missing` is null. */
void kinds_make_boxes(const kinds_box* parent, kinds_box** boxes, size_t count, int32_t missing);

/* The first is 0. It fails with -1 for a negative value, and when 16 are open. */
typedef int32_t kinds_slot;
kinds_slot kinds_slot_open(int32_t value);
void kinds_slot_close(kinds_slot slot);
int32_t kinds_slot_value(kinds_slot slot);
int32_t kinds_sum_slots(const kinds_slot* slots, int32_t count);

typedef uintptr_t kinds_pipe;
void kinds_pipe_open(int32_t value, kinds_pipe* pipe);
void kinds_pipe_close(kinds_pipe* pipe);
int32_t kinds_pipe_value(const kinds_pipe* pipe);

/* There is one, which is never released. Its value is 42. */
typedef struct kinds_world kinds_world;
kinds_world* kinds_world_get(void);
int32_t kinds_world_value(kinds_world* world);

/* Four zeros as float32, in a handle whose type is a tensor's. */
typedef DLTensor* kinds_array;
kinds_array kinds_array_new(void);
void kinds_array_free(kinds_array array);
int64_t kinds_array_length(kinds_array array);

/* Structs ------------------------------------------------------------------------------------------ */

typedef struct {
  int32_t x;
  double y;
} kinds_point;

typedef struct {
  bool flag;
  kinds_colour colour;
  kinds_point origin;
  char tag[8];
  float weights[3];
  DLDevice device;
  DLDataType dtype;
  const int32_t* ids;
  size_t id_count;
  void* user;
  const char* label;
  const kinds_box* box;
} kinds_options;

typedef struct {
  const char* text;
  size_t text_size;
  const uint8_t* bytes;
  size_t byte_count;
} kinds_report;

typedef struct {
  uintptr_t tensor;
  int32_t index;
} kinds_pick;

/* Adds 1 to x and 0.5 to y. */
kinds_point kinds_step(kinds_point point);
void kinds_step_in_place(kinds_point* point);
/* x + y, or -1 for null. */
double kinds_point_sum(const kinds_point* point);
/* {3, 4.5}, which stays the library's; or null. */
const kinds_point* kinds_home(bool is_there);
/* {5, 6.5}, which goes to `kinds_free`. */
kinds_point* kinds_point_new(void);

/* {true, blue, {1, 2.5}, "tag", {1, 2, 3}, cuda:1, float32x4, {7, 8}, null, "label", null}. With
   `is_broken`, the colour is 9. */
void kinds_options_default(kinds_options* options, bool is_broken);
/* Its argument, with the same pointers. */
kinds_options kinds_options_echo(kinds_options options);
/* {"a", a zero byte and "b"; the bytes 1, 2}, which go to `kinds_report_free`. */
void kinds_report_make(kinds_report* report);
void kinds_report_free(kinds_report* report);
/* That element of a float32 `DLManagedTensor`. */
float kinds_pick_value(kinds_pick pick);

/* Adds 1 to the id, and doubles the lanes. */
DLDevice kinds_next_device(DLDevice device);
void kinds_widen(DLDataType dtype, DLDataType* wider);

/* It starts as {8, 0.5, red, false, {1, 2}, float32, "start", null, null, 77}. */
typedef struct {
  uint32_t lists;
  double fraction;
  kinds_colour colour;
  bool is_exact;
  int16_t range[2];
  DLDataType dtype;
  const char* name;
  kinds_box* lent_box;
  kinds_box* own_box;
  uint64_t secret;
} kinds_params;
kinds_params* kinds_params_new(void);
/* Releases `own_box` too. */
void kinds_params_free(kinds_params* params);
/* lists + the length of name + the values of both boxes. */
int64_t kinds_params_total(const kinds_params* params);

/* Arrays ------------------------------------------------------------------------------------------- */

/* It aborts if a pointer is null, but for `weights`, which then counts as ones. */
double kinds_dot(const float* values, const double* weights, uint8_t count);
void kinds_add(const int32_t* source, int32_t* target, size_t count);
/* The element in the last row and the first column. */
float kinds_corner(const float* matrix, int64_t rows, int64_t columns);
float kinds_norm1(const float xyz[3]);
uint64_t kinds_product(const size_t* extents, size_t count);
/* The sum of the bytes. */
uint32_t kinds_checksum(const void* data, size_t size);
void kinds_fill_bytes(void* data, size_t size, uint8_t value);
size_t kinds_text_size(const char* text, int size);
/* The total length. */
size_t kinds_count_letters(const char* const* words, size_t count);
double kinds_sum_points(const kinds_point* points, size_t count);
/* The total number of axes. */
int32_t kinds_count_axes(const DLTensor* const* tensors, int32_t count);
/* Stores 10, 11 and so on, 3 at most, and sets `count` to how many. */
void kinds_top(int64_t* ids, size_t* count);

/* Stores 0, 1, 4 and so on. */
void kinds_squares(int32_t* squares, int32_t count);
void kinds_negate(const float* values, float* negated, size_t count);
/* Stores {1, 2, 3}. */
void kinds_axis(double xyz[3]);
/* Stores the bytes 1, 2 and 3, or as many as fit, and returns how many plus `lie`. */
int32_t kinds_read(uint8_t* buffer, int32_t capacity, int32_t lie);
/* Stores as much of "kinds" as fits, with a zero after it. */
void kinds_name(char* buffer, size_t size);
/* Stores {0, 0.5} and {1, 1.5}, or as many as fit, and sets `count` to how many. */
void kinds_points(kinds_point* points, size_t* count);

/* {{1, 2, 3}, {4, 5, 6}}, which stays the library's. */
void kinds_table(const int32_t** values, size_t* rows, size_t* columns);
/* 0, 1 and so on, which goes to `kinds_free`. It says that there are `wanted`, and is null for 0. */
double* kinds_range(int32_t wanted, int32_t* count);
/* {"one", "tw\u00f6"}, which stays the library's. */
void kinds_words(const char* const** words, int* count);
/* The bytes 9, 0 and 8, which go to `kinds_free`. */
void kinds_dump(void** data, size_t* size);
/* "copy", which goes to `kinds_free`. */
char* kinds_copy_text(void);

/* Doubles it. */
void kinds_double(int64_t* value);
/* Its value, or -1 for null. */
int64_t kinds_peek(const int64_t* value);

/* Raw pointers ------------------------------------------------------------------------------------- */

/* The address of the number 7. */
void* kinds_seven(void);
/* The number there, or -1 for null. */
int32_t kinds_number_at(void* address);

/* Tensors that are filled in ------------------------------------------------------------------------ */

/* float32 {1, 2}, with a deleter that reads the struct. It fails with 1 if `refuse` is set. */
int kinds_fill_given(const kinds_box* box, DLManagedTensor* tensor, bool refuse);
/* float32 {1, 2}, which stays the library's. */
void kinds_fill_lent(DLTensor* tensor);
/* float32 {1, 2}, with no deleter. */
void kinds_fill_versioned(DLManagedTensorVersioned* tensor);

/* Callbacks ---------------------------------------------------------------------------------------- */

typedef int32_t (*kinds_visit)(int32_t index, void* user_data);
/* Calls it with 0, 1 and so on, and returns the sum. It fails with -1 if that returns -1, unless
   `ignores_errors`. With no callback it returns 0. */
int32_t kinds_each(int32_t count, bool ignores_errors, kinds_visit visit, void* user_data);
/* A box with the callback's result for 0, whatever that is. */
kinds_box* kinds_box_from(kinds_visit visit, void* user_data);
/* The callback's result for 5, on another thread. */
int32_t kinds_on_thread(kinds_visit visit, void* user_data);
/* The callback's result for 1.5. It has no user data. */
double kinds_apply(double (*function)(double));

typedef void (*kinds_show)(void* user_data, const char* text, kinds_colour colour, kinds_point point,
                           const kinds_point* other, int count, const float* values, const DLTensor* tensor,
                           DLDevice device);
/* Calls it twice with "text", blue, {1, 2.5}, {3, 4.5}, {1, 2}, float32 {1, 2} and the CPU. With
   `is_broken`, the colour is 9. */
void kinds_show_all(kinds_show show, void* user_data, bool is_broken);

#endif /* KINDS_H_ */
