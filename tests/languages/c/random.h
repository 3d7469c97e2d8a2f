/* Seeded random layouts: what is accepted must stay inside its buffer, and not overflow. */

#include "check.h"

static int64_t random_below(int64_t bound) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (int64_t)(state >> 33) % bound;
}

/* Mostly from `low` up to `low + 8`, and now and then at an edge of the integers. */
static int64_t random_number(int64_t low) {
  static const int64_t edges[] = {INT64_MIN, INT64_MIN + 1, -(INT64_C(1) << 60), -1,
                                  INT64_C(1) << 31, INT64_C(1) << 60, INT64_MAX};
  return random_below(12) ? low + random_below(9) : edges[random_below(7)];
}

static bool bit_of(const unsigned char* bytes, int64_t bit) {
  return (bytes[bit / 8] >> bit % 8 & 1) != 0;
}

/* Compares indexing and a copy with the buffer, bit by bit. */
static bool reads_right(layout_case* it, const dlpack_tensor* tensor, const unsigned char* buffer) {
  const int64_t width = it->dtype.bits * it->dtype.lanes;
  const int64_t pitch = it->is_padded ? (int64_t)item_size(it) * 8 : width;
  unsigned char* copy = (unsigned char*)malloc((size_t)tensor->byte_count);
  bool is_right = dlpack_copy_to(tensor, copy, (size_t)tensor->byte_count, &error) == DLPACK_OK;
  for (int64_t position = 0; is_right && position < tensor->element_count; ++position) {
    int64_t index[MOST_VALUES], start = it->byte_offset * 8;
    unsigned char value[48];
    unravel(it, position, index);
    for (int32_t axis = 0; axis < it->ndim; ++axis) {
      start += index[axis] * it->strides.items[axis] * pitch;
    }
    is_right = dlpack_get(tensor, it->dtype, it->ndim, index, value, &error) == DLPACK_OK;
    for (int64_t bit = 0; is_right && bit < width; ++bit) {
      const bool expected = bit_of(buffer, start + bit);
      is_right = bit_of(value, bit) == expected && bit_of(copy, position * pitch + bit) == expected;
    }
  }
  free(copy);
  return is_right;
}

static void test_random_layouts(void) {
  const DLDataType dtypes[] = {DLDataType_INT4,    DLDataType_FLOAT6_E3M2FN, DLDataType_UINT8,
                               DLDataType_FLOAT16, DLDataType_FLOAT32,       DLDataType_COMPLEX128};
  int compared = 0, wrong = 0;
  for (int round = 0; round < 20000; ++round) {
    layout_case it;
    it.dtype = dtypes[random_below(6)];
    it.dtype.lanes = (uint16_t)(1 + random_below(3));
    it.is_padded = random_below(4) == 0;
    it.ndim = (int32_t)random_below(4);
    it.byte_offset = random_below(2) ? random_number(0) : random_below(100);
    for (int32_t axis = 0; axis < it.ndim; ++axis) {
      it.shape.items[axis] = random_number(0);
      it.strides.items[axis] = random_number(-4);
    }
    const size_t size = (size_t)(1 + random_below(150));
    unsigned char* buffer = (unsigned char*)malloc(size);
    for (size_t at = 0; at < size; ++at) buffer[at] = (unsigned char)random_below(256);

    DLTensor description = dlpack_cpu_tensor(buffer, it.dtype, it.ndim, it.shape.items);
    description.strides = it.strides.items;
    description.byte_offset = (uint64_t)it.byte_offset;
    const uint64_t flags = it.is_padded ? DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED : 0;
    dlpack_tensor tensor;
    if (dlpack_from_pointer(&tensor, &description, size, flags, free, buffer, &error)) continue;
    if (tensor.element_count > 0 && tensor.element_count < 1000) {
      ++compared;
      wrong += !reads_right(&it, &tensor, buffer);
    }
    dlpack_release(&tensor);
  }
  CHECK(compared > 2000 && wrong == 0);
}
