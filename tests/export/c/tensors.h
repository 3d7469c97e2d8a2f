/* Tensors that are lent, given and returned. */

#include "support.h"

static void say_lengths(const char* name, const Managed* points) {
  Managed* lengths;
  CALL(lengths, points, &lengths);
  say_tensor(lengths);
  release(lengths);
  end(name);
}

static void written(void) {
  float points[] = P, strided[] = P, cleared[] = V, halves[] = V, columns[] = V;
  Managed lent = LEND(FLOAT32, points, 2, 3);
  CALL(translate, &lent, 1);
  say_floats(points, 6);
  end("translate");

  lent = LEND(FLOAT32, strided, 1, 3);
  lent.dl_tensor.strides = AXES(6, 2);
  CALL(translate, &lent, 1);
  say_floats(strided, 6);
  end("translate_strided");

  uint8_t bytes[3] = {0};
  lent = LEND(UINT8, bytes, 3);
  CALL(fill, &lent, 9);
  say("%d %d %d", bytes[0], bytes[1], bytes[2]);
  end("mutable_slice");

  bool flags[] = {true, false};
  lent = LEND(BOOL, flags, 2);
  CALL(invert, &lent);
  say("%d %d", flags[0], flags[1]);
  end("mutable_bools");

  lent = LEND(FLOAT32, cleared, 4);
  CALL(clear, &lent);
  say_floats(cleared, 4);
  end("any_dtype");

  Managed target = LEND(FLOAT32, halves, 2), source = LEND(FLOAT32, halves + 2, 2);
  CALL(add_to, &target, &source);
  say_floats(halves, 4);
  end("adjacent");
  target = LEND(FLOAT32, columns, 2), source = LEND(FLOAT32, columns + 1, 2);
  target.dl_tensor.strides = source.dl_tensor.strides = AXES(2);
  CALL(add_to, &target, &source);
  say_floats(columns, 4);
  end("interleaved");
  target = LEND(FLOAT32, halves, 3), source = LEND(FLOAT32, halves + 1, 3);
  FAILS("overlap", add_to, &target, &source);
}

static void read_only(void) {
  float points[] = P, vector[] = V, dot;
  Managed lent = LEND(FLOAT32, points, 2, 3);
  say_lengths("lengths", &lent);
  lent.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  say_lengths("read_only_is_read", &lent);
  lent = LEND(FLOAT32, NULL, 0, 3);
  say_lengths("empty_tensor", &lent);

  double doubles[] = {1, 2, 4, 2.5}, total;
  lent = LEND(FLOAT64, doubles + 2, 3);
  lent.dl_tensor.strides = AXES(-1);
  CALL(total, &lent, &total);
  say("%g", total);
  end("negative_stride");
  lent = dlpack_lend(dlpack_cpu_tensor(doubles + 3, DLPACK_DTYPE(FLOAT64), 0, NULL), 0);
  CALL(total, &lent, &total);
  say("%g", total);
  end("rank_zero");

  int32_t integers[] = {1, 2, 3};
  int64_t sum;
  lent = LEND(INT32, integers, 3);
  CALL(sum, &lent, &sum);
  say("%" PRId64, sum);
  end("slice");
  lent = LEND(INT32, integers, 2);
  lent.dl_tensor.strides = AXES(2);
  FAILS("not_contiguous", sum, &lent, &sum);

  uint8_t flags[] = {1, 0, 1, 2};
  fixture_count_set_Result count;
  lent = LEND(BOOL, flags, 3);
  for (int is_absent = 0; is_absent < 2; ++is_absent) {
    CALL(count_set, is_absent ? NULL : &lent, &count);
    count.has_value ? say("%zu", count.value) : say("none");
  }
  end("optional_tensor");
  lent = LEND(BOOL, flags + 2, 2);
  FAILS("invalid_bool", count_set, &lent, &count);

  char* text;
  lent = LEND(INT64, &sum, 4, 2);
  lent.dl_tensor.device = dlpack_device(kDLCUDA, 1);
  CALL(describe, &lent, &text);
  say_text(text);
  end("any_device");

  lent = LEND(FLOAT32, vector, 4);
  CALL(dot, &lent, &lent, &dot);
  say("%g", dot);
  end("shared_twice");
}

static void refused(void) {
  double memory[6] = {0};
  const Managed good = LEND(FLOAT32, memory, 2, 3);
  Managed lent;
#define REFUSED(name, change) (lent = good, change, FAILS(name, translate, &lent, 1))
  REFUSED("wrong_dtype", lent.dl_tensor.dtype = DLPACK_DTYPE(FLOAT64));
  REFUSED("wrong_shape", lent.dl_tensor.shape = AXES(3, 2));
  REFUSED("wrong_rank", lent = LEND(FLOAT32, memory, 4));
  REFUSED("wrong_device", lent.dl_tensor.device = dlpack_device(kDLCUDA, 1));
  REFUSED("read_only", lent.flags = DLPACK_FLAG_BITMASK_READ_ONLY);
  REFUSED("misaligned", lent.dl_tensor.byte_offset = 1);
  REFUSED("repeated_element", lent.dl_tensor.strides = AXES(0, 1));
  REFUSED("negative_extent", lent.dl_tensor.shape = AXES(-1, 3));
  REFUSED("other_version", lent.version = ((DLPackVersion){2, 0}));
  FAILS("null_tensor", translate, NULL, 1);
  lent = LEND(FLOAT32, memory, 4);
  lent.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  FAILS("read_only_any", clear, &lent);
}

static void owned(void) {
  Managed *tensor = ramp(2), *result;
  say_tensor(tensor);
  say_live();
  release(tensor);
  say_live();
  end("result_is_released");

  CALL(lengths, tensor = ramp(1), &result);
  const float length = *(float*)result->dl_tensor.data;
  say("%.0f", length * length);
  release(tensor);
  release(result);
  end("result_is_lent");

  CALL(count_to, 3, &result);
  say_tensor(result);
  release(result);
  CALL(count_to, 0, &result);
  say_tensor(result);
  end("optional_result");

  int32_t position = 1;
  Managed index = LEND(INT32, &position, 1), mistyped = LEND(FLOAT32, &position, 1);
  CALL(choose, ramp(1), &index, ramp(2), &result);
  say_tensor(result);
  say_live();
  release(result);
  end("given");
  FAILS("given_then_refused", choose, ramp(1), &mistyped, ramp(2), &result);
  position = 2;
  FAILS("given_then_panic", choose, ramp(1), &index, ramp(2), &result);
  position = 0;
  FAILS("given_after_null", choose, NULL, &index, ramp(1), &result);
  Managed alias = index;
  FAILS("given_overlap", choose, &alias, &index, NULL, &result);
}
