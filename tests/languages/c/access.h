/* Metadata and elements, beyond what the shared tables cover. */

#include "check.h"

static bool is_named(DLDataType dtype, const char* name) {
  char text[32];
  return dlpack_format_dtype(dtype, text, sizeof text) == strlen(name) && strcmp(text, name) == 0;
}

static void test_native_types(void) {
  CHECK(is_named(DLPACK_DTYPE_OF(bool), "bool"));
  CHECK(is_named(DLPACK_DTYPE_OF(signed char), "int8"));
  CHECK(is_named(DLPACK_DTYPE_OF(uint8_t), "uint8"));
  CHECK(is_named(DLPACK_DTYPE_OF(short), "int16"));
  CHECK(is_named(DLPACK_DTYPE_OF(unsigned), "uint32"));
  CHECK(is_named(DLPACK_DTYPE_OF(long long), "int64"));
  CHECK(is_named(DLPACK_DTYPE_OF(uint64_t), "uint64"));
  CHECK(is_named(DLPACK_DTYPE_OF(float), "float32"));
  CHECK(is_named(DLPACK_DTYPE_OF(double), "float64"));
  CHECK(strcmp(dlpack_status_name(DLPACK_ERROR_READ_ONLY), "read-only") == 0);
}

static void test_other_devices(void) {
  int64_t shape[2] = {4, 2};
  const int64_t wanted[2] = {DLPACK_ANY, 3}, index[2] = {0, 0};
  const DLDevice cpu = dlpack_device(kDLCPU, 0), cuda = dlpack_device(kDLCUDA, 0);
  const DLDataType int64 = DLPACK_DTYPE(INT64);
  DLTensor description = dlpack_cpu_tensor((void*)8, int64, 2, shape);
  dlpack_tensor tensor;
  int64_t values[8] = {7};
  const void* data;
  char text[64];
  description.device = cuda;
  OK(dlpack_borrow(&tensor, &description, 0, &error));
  CHECK(dlpack_describe(&tensor, text, 8) == 21 && strcmp(text, "int64[4") == 0);
  FAILS(dlpack_check(&tensor, DLPACK_DTYPE(FLOAT32), 2, wanted, cpu, &error), MISMATCH,
        "expected float32[?, 3] on cpu, got int64[4, 2] on cuda:0");
  FAILS(dlpack_check(&tensor, int64, 2, wanted, cuda, &error), MISMATCH, "int64[?, 3]");
  FAILS(dlpack_check(&tensor, int64, 3, NULL, cuda, &error), MISMATCH, "int64[?, ?, ?]");
  FAILS(dlpack_check(&tensor, int64, DLPACK_ANY, NULL, cpu, &error), WRONG_DEVICE, "int64[...]");
  OK(dlpack_check(&tensor, int64, 2, shape, cuda, &error));
  FAILS(dlpack_get(&tensor, int64, 2, index, values, &error), WRONG_DEVICE, "CPU can read");
  FAILS(dlpack_set(&tensor, int64, 2, index, values, &error), WRONG_DEVICE, "CPU can read");
  FAILS(dlpack_data(&tensor, int64, &data, &error), WRONG_DEVICE, "CPU can read");

  description.device = dlpack_device(99, 0);
  OK(dlpack_borrow(&tensor, &description, 0, &error));
  FAILS(dlpack_copy_to(&tensor, values, sizeof values, &error), WRONG_DEVICE, "on device(99):0");

  description.data = values;
  description.device = dlpack_device(kDLCUDAHost, 0);
  OK(dlpack_borrow(&tensor, &description, 0, &error));
  OK(dlpack_get(&tensor, int64, 2, index, &values[1], &error));
  CHECK(values[1] == 7);
}

static void test_indices_types_and_writes(void) {
  int32_t values[6] = {0}, value = 9;
  int64_t shape[2] = {2, 3}, strides[2] = {1, 2};
  const int64_t inside[2] = {1, 1}, past[2] = {0, 3}, before[2] = {-1, 0};
  const DLDataType int32 = DLPACK_DTYPE(INT32);
  DLTensor description = dlpack_cpu_tensor(values, int32, 2, shape);
  dlpack_tensor tensor;
  void* data = NULL;
  OK(dlpack_borrow(&tensor, &description, 0, &error));
  OK(dlpack_data_mut(&tensor, int32, &data, &error));
  CHECK(data == values);
  description.strides = strides;
  OK(dlpack_borrow(&tensor, &description, 0, &error));
  OK(dlpack_set(&tensor, int32, 2, inside, &value, &error));
  CHECK(values[3] == 9);
  FAILS(dlpack_get(&tensor, int32, 2, past, &value, &error), OUT_OF_BOUNDS, "index [0, 3]");
  FAILS(dlpack_get(&tensor, int32, 2, before, &value, &error), OUT_OF_BOUNDS, "index [-1, 0]");
  FAILS(dlpack_get(&tensor, int32, 1, inside, &value, &error), MISMATCH, "1 indices");
  FAILS(dlpack_get(&tensor, DLPACK_DTYPE(FLOAT32), 2, inside, &value, &error), MISMATCH, "float32");
  FAILS(dlpack_get(&tensor, DLPACK_DTYPE(INT16), 2, inside, &value, &error), MISMATCH, "int16");
  FAILS(dlpack_copy_to(&tensor, &value, sizeof value, &error), OUT_OF_BOUNDS, "24 bytes, got 4");
  tensor.flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  FAILS(dlpack_set(&tensor, int32, 2, inside, &value, &error), READ_ONLY, "read-only");
  FAILS(dlpack_data_mut(&tensor, int32, &data, &error), READ_ONLY, "read-only");
}

static void test_bool(void) {
  unsigned char bytes[2] = {1, 2};
  int64_t shape[1] = {2};
  const int64_t first = 0, second = 1;
  const DLDataType dtype = DLPACK_DTYPE_OF(bool);
  const DLTensor description = dlpack_cpu_tensor(bytes, dtype, 1, shape);
  dlpack_tensor tensor;
  bool value = false;
  const void* data;
  OK(dlpack_borrow(&tensor, &description, 0, &error));
  OK(dlpack_get(&tensor, dtype, 1, &first, &value, &error));
  CHECK(value);
  FAILS(dlpack_get(&tensor, dtype, 1, &second, &value, &error), INVALID_VALUE, "got 2");
  FAILS(dlpack_set(&tensor, dtype, 1, &first, &bytes[1], &error), INVALID_VALUE, "got 2");
  FAILS(dlpack_data(&tensor, dtype, &data, &error), INVALID_VALUE, "got 2");
  FAILS(dlpack_data(&tensor, DLPACK_DTYPE(UINT8), &data, &error), MISMATCH, "got bool[2]");
}

static void test_sub_byte(void) {
  /* The 6-bit values 1, 2, 3 and 63, read backwards from a fifth, 5. */
  unsigned char bytes[4] = {0x81, 0x30, 0xFC, 0x05}, copy[4] = {0xFF, 0xFF, 0xFF, 0xFF}, value = 0;
  const unsigned char reversed[4] = {0xC5, 0x3F, 0x08, 0x01}, expected[5] = {5, 63, 3, 2, 1};
  int64_t shape[1] = {5}, strides[1] = {-1};
  const DLDataType fp6 = DLPACK_DTYPE(FLOAT6_E2M3FN);
  DLTensor description = dlpack_cpu_tensor(bytes, fp6, 1, shape);
  dlpack_tensor tensor;
  description.strides = strides;
  description.byte_offset = 3;
  OK(dlpack_from_pointer(&tensor, &description, sizeof bytes, 0, NULL, NULL, &error));
  for (int64_t at = 0; at < 5; ++at) {
    CHECK(dlpack_get(&tensor, fp6, 1, &at, &value, &error) == DLPACK_OK && value == expected[at]);
  }
  OK(dlpack_copy_to(&tensor, copy, sizeof copy, &error));
  CHECK(memcmp(copy, reversed, sizeof copy) == 0);
  const int64_t across_bytes = 2;
  value = 0x30;
  OK(dlpack_set(&tensor, fp6, 1, &across_bytes, &value, &error));
  CHECK(bytes[0] == 0x81 && bytes[1] == 0x00 && bytes[2] == 0xFF);
  dlpack_release(&tensor);
}

static void test_comparison(void) {
  int64_t shape[3] = {2, 1, 3}, other_shape[3] = {3, 1, 2};
  int64_t alike[3] = {3, -77, 1}, columns[3] = {1, 1, 2};
  const DLTensor plain = dlpack_cpu_tensor((void*)8, DLPACK_DTYPE(INT4), 3, shape);
  DLTensor others[7] = {plain, plain, plain, plain, plain, plain, plain};
  dlpack_tensor one, other;
  others[0].strides = alike;
  others[0].data = (void*)16;
  others[1].strides = columns;
  others[2].shape = other_shape;
  others[3].ndim = 2;
  others[4].dtype = DLPACK_DTYPE(UINT4);
  others[5].device = dlpack_device(kDLCPU, 1);
  OK(dlpack_borrow(&one, &plain, 0, &error));
  for (int at = 0; at < 7; ++at) {
    const uint64_t flags = at == 6 ? DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED : 0;
    OK(dlpack_borrow(&other, &others[at], flags, &error));
    CHECK(dlpack_same_metadata(&one, &other) == (at == 0));
  }
}

static void test_byte_strides(void) {
  const int64_t whole[2] = {-16, 4}, ragged[2] = {16, 6};
  int64_t strides[2] = {0, 0};
  OK(dlpack_strides_from_bytes(DLPACK_DTYPE(FLOAT32), 2, whole, strides, &error));
  CHECK(strides[0] == -4 && strides[1] == 1);
  FAILS(dlpack_strides_from_bytes(DLPACK_DTYPE(FLOAT32), 2, ragged, strides, &error), UNSUPPORTED,
        "multiple of 4 bytes, got a stride of 6 on axis 1");
  FAILS(dlpack_strides_from_bytes(DLPACK_DTYPE(INT4), 2, whole, strides, &error), UNSUPPORTED,
        "4 bits");
}

static void test_limits(void) {
  int64_t shape[DLPACK_MAX_NDIM + 1];
  char text[1000];
  DLTensor description = dlpack_cpu_tensor(text, DLPACK_DTYPE(UINT8), DLPACK_MAX_NDIM, shape);
  dlpack_tensor tensor;
  for (int axis = 0; axis <= DLPACK_MAX_NDIM; ++axis) shape[axis] = 1;
  OK(dlpack_borrow(&tensor, &description, 0, &error));
  description.ndim = DLPACK_MAX_NDIM + 1;
  FAILS(dlpack_borrow(&tensor, &description, 0, &error), TOO_LARGE, "at most 64 axes, got 65");

  for (int axis = 0; axis < DLPACK_MAX_NDIM; ++axis) shape[axis] = INT64_MAX;
  description.ndim = DLPACK_MAX_NDIM;
  FAILS(dlpack_borrow(&tensor, &description, 0, &error), TOO_LARGE, "overflow");
  CHECK(strlen(error.message) == sizeof error.message - 1);
  CHECK(strcmp(error.message + sizeof error.message - 4, "...") == 0);

  memset(text, 'a', sizeof text);
  text[sizeof text - 1] = '\0';
  FAILS(dlpack_parse_device(text, &description.device, &error), PARSE, "aaa");
  FAILS(dlpack_parse_dtype(NULL, &description.dtype, &error), PARSE, "got null");
}

static void test_access(void) {
  test_native_types();
  test_other_devices();
  test_indices_types_and_writes();
  test_bool();
  test_sub_byte();
  test_comparison();
  test_byte_strides();
  test_limits();
}
