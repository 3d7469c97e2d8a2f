// As main.c, through the C++ wrappers.

#include <aligned.hpp>
#include <cassert>
#include <chrono>
#include <clock.hpp>

int main() {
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
