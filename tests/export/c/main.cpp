// Runs the cases of cases.tsv from C++.

#include <thread>

#include "compounds.hpp"
#include "support.hpp"

namespace {

void values() {
  CASE("signed_limits", echo_i8(INT8_MIN), echo_i16(INT16_MIN), echo_i32(INT32_MIN),
       echo_i64(INT64_MIN), echo_isize(PTRDIFF_MIN));
  CASE("unsigned_limits", echo_u8(UINT8_MAX), echo_u16(UINT16_MAX), echo_u32(UINT32_MAX),
       echo_u64(UINT64_MAX), echo_usize(SIZE_MAX));
  CASE("floats", echo_f32(1.5), echo_f64(-0.25));
  CASE("bools", echo_bool(true), echo_bool(false));
  FAILS("above_range", echo_u8(256));
  FAILS("below_range", echo_u32(-1));
  CASE("text", echo_text("naïve 漢字 🦀"));
  CASE("empty_text", echo_text("").size());
  CASE("optional_text", greet("Ada", std::nullopt), greet("Ada", "hi"));
  CASE("optional_text_result", echo_optional_text("a"), echo_optional_text({}));
  FAILS("invalid_utf8", echo_text("a\xff"));
  CASE("zero_in_text", echo_text({"a\0b", 3}) == std::string("a\0b", 3));
  CASE("zero_in_result", character(0)->size());
  CASE("enums", echo_rounding(Rounding::Down), echo_rounding(Rounding::Nearest),
       echo_rounding(Rounding::Up));
  FAILS("unknown_enum", echo_rounding(Rounding{3}));
  CASE("optional_scalars", echo_optional_u8(0), echo_optional_u8({}), echo_optional_bool(false),
       echo_optional_bool({}), echo_optional_rounding(Rounding::Up), echo_optional_rounding({}));
  CASE("optional_tuple", divide(7, 2), divide(7, 0));
  CASE("mixed_tuple", mixed());

  CASE("no_error", (fail("x", 0), std::string("done")));
  FAILS("own_error", fail("naïve", 1));
  try {
    fail("é", 1000);
  } catch (const dlpack::Error& error) {
    CASE("long_error", characters_in(error.what()));
  }
  FAILS("panic", explode("boom"));

  CASE("keywords", switch_(1, 2, 3, 4, 5, 6, 7, 8, Keyword::None));
  const Awkward it;
  CASE("taken_names", it.close_(), it.dispose(), it.free(), it.delete_(1, 3), it.wait(),
       it.awkward(), it.to_string());
}

void lent() {
  CASE("translate", after(P, [](auto& it) { translate(Matrix(it.data(), {2, 3}), 1); }));
  CASE("translate_strided",
       after(P, [](auto& it) { translate(Matrix(it.data(), {1, 3}, {6, 2}), 1); }));
  CASE("lengths", lengths(tensor(P, {2, 3})));
  CASE("empty_tensor", lengths(Matrix(nullptr, {0, 3})));
  double doubles[] = {1, 2, 4, 2.5};
  CASE("negative_stride", total(View<double, 1>(doubles + 2, {3}, {-1})));
  CASE("rank_zero", total(View<double, 0>(doubles + 3, {})));
  int32_t integers[] = {1, 2, 3};
  CASE("slice", sum(integers));
  CASE("mutable_slice", after(std::vector<uint8_t>(3), [](auto& it) { fill(it, 9); }));
  const bool flags[] = {true, false, true};
  CASE("optional_tensor", count_set(flags), count_set(std::nullopt));
  const View<const float, 2> read_only(P.data(), {2, 3});
  CASE("read_only_is_read", lengths(read_only));
  CASE("any_dtype", after(V, [](auto& it) { clear(it); }));
  CASE("adjacent",
       after(V, [](auto& it) { add_to(Vector(&it[0], {2}), Vector(&it[2], {2})); }));
  CASE("interleaved",
       after(V, [](auto& it) { add_to(Vector(&it[0], {2}, {2}), Vector(&it[1], {2}, {2})); }));
  CASE("shared_twice", dot(V, V));

  Floats memory(8);
  int64_t shape[] = {4, 2, 3};
  DLTensor raw = dlpack_cpu_tensor(memory.data(), dlpack::dtype_of<int64_t>, 2, shape);
  raw.device = dlpack_device(kDLCUDA, 1);
  CASE("any_device", describe(raw));
  raw.dtype = dlpack::dtype_of<float>;
  raw.shape = shape + 1;
  FAILS("wrong_device", translate(raw, 1));
  raw.device = dlpack_device(kDLCPU, 0);
  raw.byte_offset = 1;
  FAILS("misaligned", translate(raw, 1));
  FAILS("wrong_dtype", translate(tensor(std::vector<double>(6), {2, 3}), 1));
  FAILS("wrong_shape", translate(tensor(P, {3, 2}), 1));
  FAILS("wrong_rank", translate(Floats(V), 1));
  FAILS("read_only", translate(read_only, 1));
  FAILS("read_only_any", clear(V));
  FAILS("not_contiguous", sum(View<int32_t, 1>(integers, {2}, {2})));
  uint8_t bytes[] = {1, 2};
  FAILS("invalid_bool", count_set(dlpack_cpu_tensor(bytes, dlpack::dtype_of<bool>, 1, shape + 1)));
  FAILS("repeated_element", translate(Matrix(memory.data(), {2, 3}, {0, 1}), 1));
  FAILS("overlap", add_to(Vector(&memory[0], {3}), Vector(&memory[1], {3})));
}

void owned() {
  Tensor kept = ramp(2);
  CASE("result_is_released", show(kept), live(), (kept.reset(), live()));
  FAILS("released_tensor", lengths(kept));
  const float length = lengths(ramp(1)).at<float>({0});
  CASE("result_is_lent", std::lround(length * length));
  CASE("optional_result", count_to(3), count_to(0));
  FAILS("broken_result", broken_ramps());
  CASE("given", choose(ramp(1), std::array{1}, ramp(2)), live());
  FAILS("given_then_refused", choose(ramp(1), Floats(1), ramp(2)));
  FAILS("given_beside_released", choose(ramp(1), std::array{0}, Tensor()));
  FAILS("given_then_panic", choose(ramp(1), std::array{2}, ramp(2)));
}

void streams() {
  // CUDA's and HIP's handles are pointers to structs like this.
  const auto stream = reinterpret_cast<struct OpaqueStream*>(uintptr_t{4096});
  CASE("stream", stream_of(V, stream), stream_of(V));
  CASE("stream_keeps_all_bits", stream_of(V, reinterpret_cast<void*>(UINTPTR_MAX)) == SIZE_MAX);
  CASE("stream_between", stream_between(1, 2, stream), stream_between(1, 2));
  CASE("stream_with_given", on_stream(ramp(1), V, stream), on_stream(ramp(1), std::nullopt));
}

void objects() {
  Counter first(1);
  CASE("object", first.add(2), first.value(), live(), (first.close(), live()));
  first.close();
  FAILS("closed_object", first.value());
  FAILS("failed_constructor", Counter(-1));
  CASE("static_function", Counter::parse("12"), Counter::parse("x"));
  CASE("objects_in_tuple", std::get<Counter>(token_and_counter()));

  Counter two(2);
  CASE("optional_object", sum_counters(two, nullptr));
  CASE("object_shared_twice", sum_counters(two, &two));
  FAILS("object_twice", two.absorb(two));
  CASE("object_keeps_tensor", (two.keep(ramp(1)), live()), (two.keep({}), live()));
  Counter five(5);
  try {
    five.explode();
  } catch (const dlpack::Error&) {
    CASE("object_after_panic", five.value());
  }
}

template <class Step>
std::thread often(Step step) {
  return std::thread([step] {
    for (int done = 0; done < 500; ++done) step();
  });
}

void threads() {
  Counter left(0), right(0);
  const auto add = [&] { left.add(1); };
  std::thread adders[] = {often(add), often(add), often(add), often(add)};
  for (std::thread& thread : adders) thread.join();
  CASE("threads", left.value());
  std::thread both[] = {often([&] { left.absorb(right); }), often([&] { right.absorb(left); })};
  for (std::thread& thread : both) thread.join();
  CASE("opposite_orders", std::string("done"));
  left.close();
  right.close();

  const Counter seven(7);
  int64_t returned = 0;
  std::thread waiter([&] { returned = seven.pause(); });
  while (!is_paused()) std::this_thread::yield();
  seven.close();
  CASE("closed_in_mid_call", live(), (resume(), waiter.join(), returned), live());
}

void seven_calls() {
  static Shelf full = Shelf::from_bytes({4, 'c'});
  float points[6] = {};
  translate(Matrix(points, {2, 3}), 1);
  echo_text("some text that is long enough to show if it leaks");
  ramp(4);
  Counter(0).close();
  split_lines({"some words"});
  try {
    full.put("c");
  } catch (const ShelfError::Taken&) {
  }
  try {
    fail("x", 100);
  } catch (const dlpack::Error&) {
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::string mode = arguments[count - 1];
  if (mode == "stale") {
    FAILS("stale_signature", twice(2));
    FAILS("stale_enum", echo_rounding(Rounding::Up));
    CASE("stale_others", greet("Ada", std::nullopt));
  } else if (mode == "growth") {
    CASE("million_calls", does_not_grow(seven_calls));
  } else {
    for (const auto group : {values, lent, owned, streams, objects, threads}) group();
    for (const auto group : {records, lists, dtypes, classes, callbacks}) group();
    CASE("nothing_is_left", live());
  }
}
