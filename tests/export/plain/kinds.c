#include "kinds.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIVE = 0x600d, SPECIAL = 0x5bec, SLOTS = 16 };

/* Released memory is marked and kept, so that each later use aborts. */
typedef struct {
  _Alignas(max_align_t) int state;
} header;

struct kinds_box {
  int32_t value;
  kinds_box* child;
  kinds_box* own;
  const kinds_box* other;
};

struct kinds_world {
  int32_t value;
};

static atomic_llong live;
static float one_two[] = {1, 2};
static int64_t two[] = {2};

static void require(bool condition) {
  if (!condition) abort();
}

static header* header_of(const void* memory) { return (header*)memory - 1; }

static void* allocate(size_t size) {
  header* block = calloc(1, sizeof(header) + size);
  require(block);
  block->state = ALIVE;
  live++;
  return block + 1;
}

static void* copy_of(const void* source, size_t size) { return memcpy(allocate(size), source, size); }

int64_t kinds_live(void) { return live; }

void kinds_free(void* memory) {
  require(header_of(memory)->state == ALIVE);
  header_of(memory)->state = 0;
  live--;
}

int kinds_last_error(const char** message, const char** origin, void** data) {
  *message = "it was refused";
  *origin = "kinds";
  *data = NULL;
  return 0;
}

kinds_box* kinds_box_new(int32_t value) {
  kinds_box* box = allocate(sizeof *box);
  box->value = value;
  return box;
}

void kinds_box_free(kinds_box* box) {
  kinds_box_value(box);
  if (box->child) kinds_box_free(box->child);
  if (box->own) kinds_box_free(box->own);
  kinds_free(box);
}

int32_t kinds_box_value(const kinds_box* box) {
  require(header_of(box)->state);
  return box->value + (box->other ? kinds_box_value(box->other) : 0);
}

kinds_box* kinds_box_child(kinds_box* box) {
  if (!box->child) box->child = kinds_box_new(box->value + 1);
  return box->child;
}

kinds_box* kinds_box_view(const kinds_box* box) {
  kinds_box* view = kinds_box_new(0);
  view->other = box;
  return view;
}

void kinds_box_point(kinds_box* box, const kinds_box* other) { box->other = other; }

kinds_box* kinds_box_wrap(kinds_box* inner) {
  kinds_box* box = kinds_box_view(inner);
  box->own = inner;
  return box;
}

int kinds_box_adopt(kinds_box* box, kinds_box* inner, bool refuse) {
  if (refuse) return 1;
  require(!box->own);
  box->other = box->own = inner;
  return 0;
}

int32_t kinds_box_finish(kinds_box* box) {
  int32_t value = kinds_box_value(box);
  kinds_box_free(box);
  return value;
}

int kinds_box_fill(kinds_box* box) { return kinds_box_value(box) || true; }

const char* kinds_box_error(const kinds_box* box) {
  kinds_box_value(box);
  return "the box is full";
}

kinds_box* kinds_special_new(int32_t value) {
  kinds_box* box = kinds_box_new(value);
  header_of(box)->state = SPECIAL;
  return box;
}

void kinds_special_free(kinds_box* box) {
  require(header_of(box)->state == SPECIAL);
  header_of(box)->state = ALIVE;
  kinds_box_free(box);
}

int32_t kinds_sum_boxes(const kinds_box* const* boxes, size_t count) {
  int32_t sum = 0;
  while (count--) sum += kinds_box_value(boxes[count]);
  return sum;
}

int32_t kinds_merge_boxes(kinds_box** boxes, size_t count, bool refuse) {
  if (refuse) return -1;
  int32_t sum = 0;
  while (count--) sum += kinds_box_finish(boxes[count]);
  return sum;
}

void kinds_make_boxes(const kinds_box* parent, kinds_box** boxes, size_t count, int32_t missing) {
  for (int32_t at = 0; (size_t)at < count; at++) {
    if (at == missing) continue;
    boxes[at] = kinds_box_view(parent);
    boxes[at]->value = at;
  }
}

static _Atomic(kinds_box*) slots[SLOTS];

kinds_slot kinds_slot_open(int32_t value) {
  for (kinds_slot slot = 0; value >= 0 && slot < SLOTS; slot++) {
    if (slots[slot]) continue;
    slots[slot] = kinds_box_new(value);
    return slot;
  }
  return -1;
}

void kinds_slot_close(kinds_slot slot) { kinds_box_free(atomic_exchange(&slots[slot], NULL)); }

int32_t kinds_slot_value(kinds_slot slot) { return kinds_box_value(slots[slot]); }

int32_t kinds_sum_slots(const kinds_slot* open, int32_t count) {
  int32_t sum = 0;
  while (count--) sum += kinds_slot_value(open[count]);
  return sum;
}

void kinds_pipe_open(int32_t value, kinds_pipe* pipe) { *pipe = (uintptr_t)kinds_box_new(value); }

void kinds_pipe_close(kinds_pipe* pipe) {
  kinds_box_free((kinds_box*)*pipe);
  *pipe = 0;
}

int32_t kinds_pipe_value(const kinds_pipe* pipe) { return kinds_box_value((kinds_box*)*pipe); }

kinds_world* kinds_world_get(void) {
  static kinds_world world = {42};
  return &world;
}

int32_t kinds_world_value(kinds_world* world) { return world->value; }

static DLTensor floats(float* data, int64_t* shape) {
  return (DLTensor){.data = data, .device = {kDLCPU, 0}, .ndim = 1, .dtype = {kDLFloat, 32, 1}, .shape = shape};
}

kinds_array kinds_array_new(void) {
  static float zeros[4];
  static int64_t four[] = {4};
  DLTensor tensor = floats(zeros, four);
  return copy_of(&tensor, sizeof tensor);
}

void kinds_array_free(kinds_array array) { kinds_free(array); }

int64_t kinds_array_length(kinds_array array) {
  require(header_of(array)->state == ALIVE);
  return array->shape[0];
}

kinds_point kinds_step(kinds_point point) { return (kinds_point){point.x + 1, point.y + 0.5}; }

void kinds_step_in_place(kinds_point* point) { *point = kinds_step(*point); }

double kinds_point_sum(const kinds_point* point) { return point ? point->x + point->y : -1; }

const kinds_point* kinds_home(bool is_there) {
  static const kinds_point home = {3, 4.5};
  return is_there ? &home : NULL;
}

kinds_point* kinds_point_new(void) { return copy_of(&(kinds_point){5, 6.5}, sizeof(kinds_point)); }

void kinds_options_default(kinds_options* options, bool is_broken) {
  static const int32_t ids[] = {7, 8};
  *options = (kinds_options){
      .flag = true,
      .colour = is_broken ? (kinds_colour)9 : KINDS_BLUE,
      .origin = {1, 2.5},
      .tag = "tag",
      .weights = {1, 2, 3},
      .device = {kDLCUDA, 1},
      .dtype = {kDLFloat, 32, 4},
      .ids = ids,
      .id_count = 2,
      .label = "label",
  };
}

kinds_options kinds_options_echo(kinds_options options) { return options; }

void kinds_report_make(kinds_report* report) {
  *report = (kinds_report){copy_of("a\0b!", 4), 3, copy_of("\1\2", 2), 2};
}

void kinds_report_free(kinds_report* report) {
  kinds_free(memset((void*)report->text, '?', report->text_size));
  kinds_free(memset((void*)report->bytes, '?', report->byte_count));
}

float kinds_pick_value(kinds_pick pick) {
  const DLTensor* tensor = &((DLManagedTensor*)pick.tensor)->dl_tensor;
  return ((float*)((char*)tensor->data + tensor->byte_offset))[pick.index];
}

DLDevice kinds_next_device(DLDevice device) { return (DLDevice){device.device_type, device.device_id + 1}; }

void kinds_widen(DLDataType dtype, DLDataType* wider) {
  *wider = dtype;
  wider->lanes *= 2;
}

kinds_params* kinds_params_new(void) {
  kinds_params params = {8, 0.5, KINDS_RED, false, {1, 2}, {kDLFloat, 32, 1}, "start", NULL, NULL, 77};
  return copy_of(&params, sizeof params);
}

void kinds_params_free(kinds_params* params) {
  kinds_params_total(params);
  if (params->own_box) kinds_box_free(params->own_box);
  kinds_free(params);
}

int64_t kinds_params_total(const kinds_params* params) {
  require(header_of(params)->state == ALIVE);
  int64_t total = params->lists + (params->name ? (int64_t)strlen(params->name) : 0);
  if (params->lent_box) total += kinds_box_value(params->lent_box);
  return total + (params->own_box ? kinds_box_value(params->own_box) : 0);
}

double kinds_dot(const float* values, const double* weights, uint8_t count) {
  require(values);
  double sum = 0;
  while (count--) sum += values[count] * (weights ? weights[count] : 1);
  return sum;
}

void kinds_add(const int32_t* source, int32_t* target, size_t count) {
  while (count--) target[count] += source[count];
}

float kinds_corner(const float* matrix, int64_t rows, int64_t columns) { return matrix[(rows - 1) * columns]; }

float kinds_norm1(const float xyz[3]) { return xyz[0] + xyz[1] + xyz[2]; }

uint64_t kinds_product(const size_t* extents, size_t count) {
  require(extents);
  uint64_t product = 1;
  while (count--) product *= extents[count];
  return product;
}

uint32_t kinds_checksum(const void* data, size_t size) {
  uint32_t sum = 0;
  while (size--) sum += ((const uint8_t*)data)[size];
  return sum;
}

void kinds_fill_bytes(void* data, size_t size, uint8_t value) { memset(data, value, size); }

size_t kinds_text_size(const char* text, int size) {
  require(strlen(text) == (size_t)size);
  return (size_t)size;
}

size_t kinds_count_letters(const char* const* words, size_t count) {
  size_t letters = 0;
  while (count--) letters += strlen(words[count]);
  return letters;
}

double kinds_sum_points(const kinds_point* points, size_t count) {
  double sum = 0;
  while (count--) sum += kinds_point_sum(&points[count]);
  return sum;
}

int32_t kinds_count_axes(const DLTensor* const* tensors, int32_t count) {
  int32_t axes = 0;
  while (count--) axes += tensors[count]->ndim;
  return axes;
}

void kinds_top(int64_t* ids, size_t* count) {
  if (*count > 3) *count = 3;
  for (size_t at = 0; at < *count; at++) ids[at] = 10 + (int64_t)at;
}

void kinds_squares(int32_t* squares, int32_t count) {
  while (count--) squares[count] = count * count;
}

void kinds_negate(const float* values, float* negated, size_t count) {
  while (count--) negated[count] = -values[count];
}

void kinds_axis(double xyz[3]) { memcpy(xyz, (double[]){1, 2, 3}, 3 * sizeof(double)); }

int32_t kinds_read(uint8_t* buffer, int32_t capacity, int32_t lie) {
  int32_t count = capacity < 3 ? capacity : 3;
  memcpy(buffer, "\1\2\3", (size_t)count);
  return count + lie;
}

void kinds_name(char* buffer, size_t size) { snprintf(buffer, size, "%s", "kinds"); }

void kinds_points(kinds_point* points, size_t* count) {
  if (*count > 2) *count = 2;
  for (int32_t at = 0; (size_t)at < *count; at++) points[at] = (kinds_point){at, at + 0.5};
}

void kinds_table(const int32_t** values, size_t* rows, size_t* columns) {
  static const int32_t table[] = {1, 2, 3, 4, 5, 6};
  *values = table;
  *rows = 2;
  *columns = 3;
}

double* kinds_range(int32_t wanted, int32_t* count) {
  *count = wanted;
  if (wanted == 0) return NULL;
  double* range = allocate(wanted < 0 ? 0 : (size_t)wanted * sizeof(double));
  for (int32_t at = 0; at < wanted; at++) range[at] = at;
  return range;
}

void kinds_words(const char* const** words, int* count) {
  static const char* const all[] = {"one", "tw\303\266"};
  *words = all;
  *count = 2;
}

void kinds_dump(void** data, size_t* size) {
  *size = 3;
  *data = copy_of("\11\0\10", 3);
}

char* kinds_copy_text(void) { return copy_of("copy", 5); }

void kinds_double(int64_t* value) { *value *= 2; }

int64_t kinds_peek(const int64_t* value) { return value ? *value : -1; }

void* kinds_seven(void) {
  static int32_t seven = 7;
  return &seven;
}

int32_t kinds_number_at(void* address) { return address ? *(int32_t*)address : -1; }

static void release_filled(DLManagedTensor* tensor) {
  kinds_box_value(tensor->manager_ctx);
  kinds_free(tensor->dl_tensor.data);
}

int kinds_fill_given(const kinds_box* box, DLManagedTensor* tensor, bool refuse) {
  if (refuse) return 1;
  require(!tensor->deleter && !tensor->dl_tensor.data);
  tensor->dl_tensor = floats(copy_of(one_two, sizeof one_two), two);
  tensor->manager_ctx = (void*)box;
  tensor->deleter = release_filled;
  return 0;
}

void kinds_fill_lent(DLTensor* tensor) { *tensor = floats(one_two, two); }

void kinds_fill_versioned(DLManagedTensorVersioned* tensor) {
  static int64_t one[] = {1};
  tensor->version = (DLPackVersion){DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  tensor->dl_tensor = floats(one_two, two);
  tensor->dl_tensor.strides = one;
}

int32_t kinds_each(int32_t count, bool ignores_errors, kinds_visit visit, void* user_data) {
  int32_t sum = 0;
  for (int32_t index = 0; visit && index < count; index++) {
    int32_t result = visit(index, user_data);
    if (result == -1 && !ignores_errors) return -1;
    if (result != -1) sum += result;
  }
  return sum;
}

kinds_box* kinds_box_from(kinds_visit visit, void* user_data) { return kinds_box_new(visit(0, user_data)); }

typedef struct {
  kinds_visit visit;
  void* user_data;
  int32_t result;
} errand;

static void* run_errand(void* argument) {
  errand* it = argument;
  it->result = it->visit(5, it->user_data);
  return NULL;
}

int32_t kinds_on_thread(kinds_visit visit, void* user_data) {
  errand it = {visit, user_data, 0};
  pthread_t thread;
  require(!pthread_create(&thread, NULL, run_errand, &it) && !pthread_join(thread, NULL));
  return it.result;
}

double kinds_apply(double (*function)(double)) { return function(1.5); }

void kinds_show_all(kinds_show show, void* user_data, bool is_broken) {
  DLTensor tensor = floats(one_two, two);
  kinds_colour colour = is_broken ? (kinds_colour)9 : KINDS_BLUE;
  for (int times = 0; times < 2; times++) {
    show(user_data, "text", colour, (kinds_point){1, 2.5}, kinds_home(true), 2, one_two, &tensor, tensor.device);
  }
}
