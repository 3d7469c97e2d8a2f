// As main.c, through the C++ wrappers.

#include <aligned.hpp>
#include <cassert>
#include <chrono>
#include <clock.hpp>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static void awkward_items() {
  assert(aligned::EOF_ == INT64_MIN && std::isnan(aligned::PATH_MAX_) && aligned::RGB_.size() == 8);
  aligned::RGB record;
  record.cell = {1, 2};
  assert(aligned::text(record, {"a"}, "b") ==
         R"(RGB { class: Some(7), type: Some("é\0"), errno: Old, value: "é", cell: Some([1, 2]) })"
         R"( ["a"] Some("b"))");

  const auto tensor = [] { return dlpack::Tensor::from_buffer(std::vector<float>(2), {2}); };
  aligned::Result given;
  given.place.push_back(tensor());
  given = aligned::free_result(std::move(given));
  given.result = tensor();
  try {
    aligned::free_result(std::move(given));
  } catch (const aligned::Error::Result& error) {
    assert(strlen(error.what()) == 600);
    given = std::move(error.value());
  }
  int32_t counts[] = {0};
  aligned::cells({{std::move(given), {tensor(), std::vector<float>(1)}, counts}});
  assert(counts[0] == 3);

  std::string message;
  try {
    aligned::cells({{aligned::Result(), {tensor(), dlpack::Tensor()}, counts}});
  } catch (const dlpack::Error& error) {
    message = error.what();
  }
  assert(message.find("argument `loan[0].loan[1]`: ") == 0);
}

int main() {
  awkward_items();
  {
    const clock_::Book first(1);
    assert(clock_::books() == 1 && aligned::books() == 0);
    const aligned::Book second(2);
    assert(first.pages() == 1 && second.pages() == 2);
    second.close();
    assert(clock_::books() == 1 && aligned::books() == 0);

    // A handle of one library, as an object of the other.
    const aligned::Book foreign(dlpack::detail::own(
        reinterpret_cast<aligned_Book*>(first.handle_.get()), aligned_free_Book));
    dlpack_status status = DLPACK_OK;
    try {
      foreign.pages();
    } catch (const dlpack::Error& error) {
      status = error.status();
    }
    foreign.close();
    assert(status == DLPACK_ERROR_MISMATCH && first.pages() == 1);
  }
  assert(clock_::books() == 0 && aligned::books() == 0);

  assert(std::chrono::system_clock::now().time_since_epoch().count() > 0);
  assert(clock_::gettime() == 12 && aligned::alloc(4) == 5);
  assert(aligned::String().text() == "text");
}
