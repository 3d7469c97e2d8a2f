/* Reads the rows of tests/cases, whose headers explain the columns. Valid C99 and C++17. */

#ifndef TESTS_CASES_H_
#define TESTS_CASES_H_

#include <dlpack/tensor.h>

enum { LINE_SIZE = 1024, MOST_VALUES = 64 };

typedef struct list {
  /* False for `null` and for `-`. */
  bool is_given;
  int count;
  int64_t items[MOST_VALUES];
} list;

typedef struct layout_case {
  char name[64], result[32], contiguous[8];
  DLDataType dtype;
  bool is_padded;
  int32_t ndim;
  int64_t skew, length, byte_offset, element_count, byte_count;
  list shape, strides, data, expected_strides, values, last;
} layout_case;

/* The next line that is no comment, without its line feed. */
static inline bool next_row(FILE* file, char* line) {
  while (fgets(line, LINE_SIZE, file)) {
    line[strcspn(line, "\r\n")] = '\0';
    if (line[0] != '#') return true;
  }
  return false;
}

static inline void take_text(const char** row, char* text, size_t size) {
  const size_t length = strcspn(*row, "\t");
  snprintf(text, size, "%.*s", (int)length, *row);
  *row += length + ((*row)[length] == '\t');
}

static inline list take_list(const char** row) {
  char text[LINE_SIZE];
  list result = {false, 0, {0}};
  take_text(row, text, sizeof text);
  result.is_given = strcmp(text, "null") != 0 && strcmp(text, "-") != 0;
  if (!result.is_given || strcmp(text, "[]") == 0) return result;
  for (char* at = text; *at && result.count < MOST_VALUES; at += *at == ',') {
    result.items[result.count++] = strtoll(at, &at, 10);
  }
  return result;
}

static inline int64_t take_number(const char** row) { return take_list(row).items[0]; }

static inline DLDataType dtype_from(list numbers) {
  const DLDataType dtype = {(uint8_t)numbers.items[0], (uint8_t)numbers.items[1],
                            (uint16_t)numbers.items[2]};
  return dtype;
}

static inline void parse_layout(const char* row, layout_case* it) {
  take_text(&row, it->name, sizeof it->name);
  it->dtype = dtype_from(take_list(&row));
  it->is_padded = take_number(&row) != 0;
  it->ndim = (int32_t)take_number(&row);
  it->shape = take_list(&row);
  it->strides = take_list(&row);
  it->skew = take_number(&row);
  it->length = take_number(&row);
  it->data = take_list(&row);
  it->byte_offset = take_number(&row);
  take_text(&row, it->result, sizeof it->result);
  it->element_count = take_number(&row);
  it->byte_count = take_number(&row);
  it->expected_strides = take_list(&row);
  take_text(&row, it->contiguous, sizeof it->contiguous);
  it->values = take_list(&row);
  it->last = take_list(&row);
}

/* The bytes of one element, rounded up. */
static inline size_t item_size(const layout_case* it) {
  return ((size_t)it->dtype.bits * it->dtype.lanes + 7) / 8;
}

/* Stores a small number as an integer or a float. */
static inline void encode(DLDataType dtype, int64_t number, void* to) {
  const float as_float = (float)number;
  const double as_double = (double)number;
  const int8_t as_8 = (int8_t)number;
  const int16_t as_16 = (int16_t)number;
  const int32_t as_32 = (int32_t)number;
  const void* from = &number;
  if (dtype.bits == 8) from = &as_8;
  if (dtype.bits == 16) from = &as_16;
  if (dtype.bits == 32) from = &as_32;
  if (dtype.code == kDLFloat) from = dtype.bits == 32 ? (const void*)&as_float : &as_double;
  memcpy(to, from, dtype.bits / 8u);
}

/* The case's tensor over `buffer`, whose elements this numbers if the case has values. */
static inline DLTensor describe_layout(layout_case* it, unsigned char* buffer) {
  DLTensor description = dlpack_cpu_tensor(NULL, it->dtype, it->ndim, NULL);
  for (int64_t at = 0; it->values.is_given && at < it->length; ++at) {
    encode(it->dtype, at, buffer + (size_t)at * item_size(it));
  }
  if (it->data.is_given) description.data = buffer + (size_t)it->data.items[0] * item_size(it);
  if (it->shape.is_given) description.shape = it->shape.items;
  if (it->strides.is_given) description.strides = it->strides.items;
  description.byte_offset = (uint64_t)it->byte_offset;
  return description;
}

/* The index of the element that is number `position` in C order. */
static inline void unravel(const layout_case* it, int64_t position, int64_t* index) {
  for (int32_t axis = it->ndim - 1; axis >= 0; --axis) {
    index[axis] = position % it->shape.items[axis];
    position /= it->shape.items[axis];
  }
}

/* Whether both indexing and a copy give the case's values. */
static inline bool has_values(const layout_case* it, const dlpack_tensor* tensor) {
  unsigned char copy[MOST_VALUES * 8], expected[8], found[8];
  int64_t index[MOST_VALUES];
  const size_t size = item_size(it);
  if (dlpack_copy_to(tensor, copy, sizeof copy, NULL) != DLPACK_OK) return false;
  for (int at = 0; at < it->values.count; ++at) {
    unravel(it, at, index);
    encode(it->dtype, it->values.items[at], expected);
    if (dlpack_get(tensor, it->dtype, it->ndim, index, found, NULL) != DLPACK_OK ||
        memcmp(found, expected, size) != 0 ||
        memcmp(copy + (size_t)at * size, expected, size) != 0) {
      return false;
    }
  }
  return tensor->element_count == it->values.count;
}

#endif /* TESTS_CASES_H_ */
