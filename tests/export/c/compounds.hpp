// The cases of records, lists, several dtypes, errors and callbacks.

#include <algorithm>
#include <deque>

#include "support.hpp"

namespace {

using Bytes = std::vector<uint8_t>;
using Integers = std::vector<int32_t>;

Vector part(Floats& values, int start, int end) { return Vector(&values[start], {end - start}); }

Options with_leaf_size(size_t leaf_size) {
  Options options;
  options.leaf_size = leaf_size;
  return options;
}

void records() {
  CASE("record_defaults", show_options({}));
  const Sample sample{200, -0.5, false, {1, 2, 3}, {-2, 1ull << 40}, 0, {3, Rounding::Up, "é", 1.5}};
  CASE("record_argument", show_sample(sample));
  const Sample it = make_sample();
  CASE("record_result", it.tag, it.weight, it.is_set, it.position[0], it.position[1], it.position[2],
       it.span, it.limit, it.options.leaf_size, it.options.rounding, it.options.label,
       it.options.radius);
  CASE("optional_record", echo_optional_options(with_leaf_size(2)), echo_optional_options());
  const Neighbours found = neighbours(2);
  CASE("record_with_tensor", show(found.ids), found.labels);
  CASE("record_goes_back", show_neighbours(found), show_neighbours(neighbours(0)));
  std::optional<Bundle> kept = bundle(4, true);
  CASE("record_with_objects", show(kept->counter, kept->spare), live(), (kept.reset(), live()));
  CASE("record_with_views", after(V, [](Floats& values) {
         const Transfer plan{part(values, 0, 2), part(values, 2, 4), Counter(2)};
         transfer(plan);
       }));
  Floats values = V;
  FAILS("overlap_in_record", transfer({part(values, 0, 2), part(values, 1, 3)}));
  FAILS("wrong_field", show_neighbours({tensor(Floats(1), {1})}));

  CASE("tuples_and_arrays", show_pair({1, "a"}, {2, -3}, {{4, 5}}), show_pair({1, "a"}, {2, -3}));
  CASE("blob", reverse_blob({1, 0, 255}), reverse_blob({}).size());
  CASE("path", join_path(std::filesystem::u8path("données"), "a.bin").generic_u8string());
  CASE("defaults", with_defaults(true), with_defaults(false, 2));
  CASE("constants", MOST_NEIGHBOURS, USUAL_ROUNDING, TENTH == static_cast<float>(0.1),
       HIGHEST == UINT64_MAX, GREETING == std::string("\"naïve\" \\ 🦀\n"));
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  CASE("deprecated_and_hidden", outdated(), unlisted());
#pragma GCC diagnostic pop
}

void lists() {
  CASE("list_of_text", join_texts({"a", "", "é"}), join_texts({}).size());
  CASE("zero_in_list", split_lines({std::string("a\0b", 3)})[0][0].size());
  const auto lines = split_lines({"a b", "", "c"});
  CASE("nested_result", lines[0].size(), lines[1].size(), lines[2].size(), lines[0], lines[2]);
  using Rows = std::vector<std::vector<std::optional<Rounding>>>;
  CASE("nested_argument", show_nested(Rows{{Rounding::Up, std::nullopt}, {}}, {{Bytes{1, 2}, -1}}),
       show_nested(std::nullopt, {}));
  using Items = std::vector<std::optional<Options>>;
  CASE("optional_items", reverse_options(Items{with_leaf_size(2), std::nullopt}),
       std::get<1>(*reverse_options(Items{})), reverse_options());
  FAILS("bad_text_in_list", join_texts({"a", "\xff"}));
  FAILS("bad_item_deep", show_nested(Rows{{}, {Rounding::Up, Rounding{3}}}, {}));

  Floats values = V;
  CASE("list_of_views", sum_batches({part(values, 0, 1), part(values, 1, 4), V}));
  FAILS("wrong_item", sum_batches({V, Integers(1)}));
  CASE("list_of_written",
       (number_batches(std::deque{part(values, 2, 4), part(values, 0, 2)}), values));
  FAILS("overlap_in_list",
        number_batches({part(values, 0, 2), part(values, 3, 4), part(values, 1, 3)}));
  auto made = ramps(2);
  CASE("list_of_tensors", made.size(), show(made[0]), (made.clear(), live()));
  FAILS("broken_item", ramps_with_a_broken_one());

  const Integers zero{0};
  auto last = last_given({{ramp(2), zero}, {ramp(1), zero}});
  CASE("given_in_list", show(last), live());
  last.reset();
  FAILS("given_in_refused_list",
        last_given({{ramp(1), zero}, {ramp(1), Floats(1)}, {ramp(1), zero}}));
  FAILS("given_before_released", last_given({{ramp(1), zero}, {Tensor(), zero}, {ramp(1), zero}}));

  auto all = counters(3);
  increment_all(all);
  CASE("list_of_objects", total_of({all[0], all[2], all[2]}), live());
  FAILS("object_twice_in_list", increment_all({all[0], all[1], all[0]}));
  all[1].close();
  FAILS("closed_in_list", total_of(all));
  CASE("nothing_of_lists_is_left", (all.clear(), live()));
}

void dtypes() {
  Floats floats = V;
  Integers integers{1, 2};
  CASE("each_dtype", scale(floats, Floats{2}), floats, scale(integers, Integers{3}), integers);
  std::vector<int64_t> large(1), other(1);
  const std::vector<double> wide(1);
  CASE("two_dtypes", widths({wide}, Integers(1)), widths({Bytes(1)}, large));
  FAILS("no_such_dtype", scale(large, other));
  FAILS("mixed_dtypes", widths({wide, Bytes(1)}, Integers(1)));
}

template <class Variant, class Call, class Read>
std::string caught(Call call, Read read) {
  static_assert(std::is_base_of_v<ShelfError, Variant> && std::is_copy_constructible_v<Variant>);
  try {
    call();
  } catch (const Variant& error) {
    return read(error);
  }
  return "nothing";
}

// The values after `call`, which may read the `error` that it throws.
#define CAUGHT(Variant, call, ...)           \
  caught<ShelfError::Variant>([&] { call; }, \
                              []([[maybe_unused]] auto& error) { return show(__VA_ARGS__); })

void classes() {
  using namespace std::string_literals;
  Shelf shelf;
  shelf.put("ab");
  shelf.put("c");
  std::ostringstream stream;
  stream << shelf;
  CASE("properties", shelf.width(), shelf.size(), stream.str(), Shelf(9, with_leaf_size(2)).options());
  const Shelf loaded = Shelf::from_bytes(shelf.to_bytes());
  CASE("saved", loaded.to_string(), loaded.width());
  FAILS("error_message", shelf.put("lengthy"));
  CASE("error_fields", CAUGHT(Width, shelf.put("lengthy"), "Width"s, error.expected(), error.got()),
       CAUGHT(Missing, shelf.find("x"), "Missing"s, error.value()));
  CASE("error_without_fields", CAUGHT(Empty, Shelf().find("x"), "Empty"s),
       CAUGHT(Damaged, Shelf::from_bytes({}), "Damaged"s));
  CASE("error_with_tensor", CAUGHT(Taken, shelf.put("c"), error.message(), error.status_()), live());
  shelf.close();
  FAILS("untyped_beside_typed", shelf.put("a"));
}

bool go_on(uint64_t) { return true; }

void callbacks() {
  std::vector<uint64_t> seen;
  const uint64_t count = repeat(10, [&, only_moves = std::make_unique<uint64_t>(2)](uint64_t at) {
    return seen.emplace_back(at) != *only_moves;
  });
  CASE("callback", seen, count);
  struct Own {
    const Own* self = this;
  };
  try {
    repeat(3, [](uint64_t) -> bool { throw Own(); });
  } catch (const Own& own) {
    CASE("callback_throws", own.self == &own);
  }
  CASE("exception_is_swallowed", swallow([] {}), swallow([] { throw std::logic_error("no"); }));
  const auto number = [](const std::string& word, int at) {
    return at ? std::optional(word + std::to_string(at)) : std::nullopt;
  };
  CASE("optional_callback", rename_all({"a", "b"}, number), rename_all({"a", "b"}));
  CASE("callback_with_records", choose_options([](std::vector<Options> items) {
         std::reverse(items.begin(), items.end());
         return items;
       }));
  Floats values = V;
  euler_step(values, [](const Tensor& state, const Tensor& change) {
    const View<const float, 1> from(state);
    const Vector to(change);
    for (int64_t at = 0; at < from.shape()[0]; ++at) to(at) = 2 * from(at);
  });
  CASE("callback_with_views", values);
  int64_t value = 0;
  Tensor traded = trade([&](Counter counter, Tensor given) {
    value = counter.value();
    return given;
  });
  CASE("callback_with_resources", value, show(traded), (traded.reset(), live()));
  CASE("callback_gives_tensor", sum_from([] { return std::vector<double>{1, 2}; }));
  FAILS("callback_gives_wrong_dtype", sum_from([] { return V; }));
  CASE("callback_reenters", repeat(2, [](uint64_t) { return repeat(3, go_on) == 3; }));
  Counter one(1);
  FAILS("callback_meets_busy_object", one.add_from([&] { return one.value(); }));
  FAILS("callback_meets_lent_tensor", euler_step(values, [&](auto&, auto&) { dot(values, values); }));
  CASE("callback_closes_object", one.add_from([&] { return one.close(), live(); }), live());
}

}  // namespace
