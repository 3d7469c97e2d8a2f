// Moves, closes, drops and forks at random on several threads, checking values as it goes.
//
// DLPACK_SEED repeats each thread's choices. It forks only when given the argument `fork`, since
// a sanitizer's allocator can be left locked in the child.

#include <atomic>
#include <cassert>
#include <fixture.hpp>
#include <random>
#include <thread>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace {

constexpr int thread_count = 4, steps = 1500;

/** The status that a call ends with. */
template <class Call>
dlpack_status status_of(Call call) {
  try {
    call();
    return DLPACK_OK;
  } catch (const dlpack::Error& error) {
    return error.status();
  }
}

std::atomic<int> buffers{0};

/** Memory of our own for a tensor, which counts itself in `buffers`. */
struct Buffer : std::vector<float> {
  Buffer() : std::vector<float>{0, 1, 2} { ++buffers; }
  Buffer(Buffer&& other) noexcept : std::vector<float>(std::move(other)) { ++buffers; }
  ~Buffer() { --buffers; }
};

/** A counter that all threads add to, and that any of them may close. */
struct SharedCounter {
  fixture::Counter counter{0};
  std::atomic<int64_t> added{0};
  std::atomic<bool> is_closing{false};
};

/** A counter of one thread's, and what a call on it should give. */
struct Slot {
  fixture::Counter counter{0};
  int64_t value = 0;
  dlpack_status status = DLPACK_OK;
};

class Worker {
 public:
  Worker(unsigned seed, std::vector<SharedCounter>& shared, bool may_fork)
      : random_(seed), shared_(shared), may_fork_(may_fork) {}

  void run() {
    for (int step = 0; step < steps; ++step) {
      use_counter();
      use_tensor();
      use_shared();
      if (below(4) == 0) use_lists();
      if (below(4) == 0) use_callback();
      if (below(10) == 0) fail();
      if (below(200) == 0 && may_fork_) fork_and_call();
    }
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }

  template <class Items>
  auto& any_of(Items& items) {
    return items[below(std::size(items))];
  }

  void use_counter() {
    Slot &slot = any_of(slots_), &other = any_of(slots_);
    switch (below(6)) {
      case 0: slot = Slot(); break;
      case 1:
        slot.counter.close();
        if (slot.status == DLPACK_OK) slot.status = DLPACK_ERROR_RELEASED;
        break;
      case 2:
        slot = std::move(other);
        if (&slot != &other) other.status = DLPACK_ERROR_MALFORMED;
        break;
      case 3: {
        // The tensor is released even if the counter is gone.
        dlpack::Tensor& tensor = any_of(tensors_);
        const dlpack_status expected = tensor ? slot.status : DLPACK_ERROR_RELEASED;
        assert(status_of([&] { slot.counter.keep(std::move(tensor)); }) == expected && !tensor);
        break;
      }
      default:
        assert(status_of([&] { assert(slot.counter.add(1) == ++slot.value); }) == slot.status);
    }
  }

  /** Every tensor holds 0, 1 and 2. */
  void use_tensor() {
    dlpack::Tensor &tensor = any_of(tensors_), &other = any_of(tensors_);
    const dlpack_status expected = tensor ? DLPACK_OK : DLPACK_ERROR_RELEASED;
    switch (below(7)) {
      case 0: tensor = fixture::ramp(1); break;
      case 1: tensor = dlpack::Tensor::from_buffer(Buffer(), {1, 3}); break;
      case 2: tensor.reset(); break;
      case 3: tensor = std::move(other); break;
      case 4: {
        // 0 gives the tensor back, 1 drops it, and 2 panics.
        const std::vector<int32_t> index{static_cast<int32_t>(below(3))};
        const dlpack_status status = status_of([&] {
          other = fixture::choose(std::move(tensor), index, std::nullopt).value_or(dlpack::Tensor());
        });
        assert(status == (expected == DLPACK_OK && index[0] == 2 ? DLPACK_ERROR_PANIC : expected));
        break;
      }
      default: assert(status_of([&] { assert(fixture::dot(tensor, tensor) == 5); }) == expected);
    }
  }

  /** Tensors and counters in any state go into lists, some of them twice. */
  void use_lists() {
    const std::vector<int32_t> index{0};
    dlpack::Tensor &first = any_of(tensors_), &second = any_of(tensors_);
    const bool is_whole = first && second && &first != &second;
    const dlpack_status given = status_of([&] {
      first = *fixture::last_given({{std::move(first), index}, {std::move(second), index}});
    });
    assert(given == (is_whole ? DLPACK_OK : DLPACK_ERROR_RELEASED) && bool(first) == is_whole);

    const Slot &left = any_of(slots_), &right = any_of(slots_);
    const dlpack_status lent = status_of([&] {
      assert(fixture::total_of({left.counter, right.counter}) == left.value + right.value);
    });
    assert(lent == (left.status || right.status ? DLPACK_ERROR_RELEASED : DLPACK_OK));
  }

  /** The callback keeps or drops what it gets, and throws, or gives a tensor in any state. */
  void use_callback() {
    dlpack::Tensor& tensor = any_of(tensors_);
    dlpack_status expected = DLPACK_ERROR_PARSE;
    const auto trade = [&](fixture::Counter counter, dlpack::Tensor ramp) {
      if (below(2) == 0) any_of(slots_) = {std::move(counter), 5, DLPACK_OK};
      if (below(2) == 0) any_of(tensors_) = std::move(ramp);
      if (below(3) == 0) throw dlpack::Error(expected, "its own");
      expected = tensor ? DLPACK_OK : DLPACK_ERROR_RELEASED;
      return std::move(tensor);
    };
    const dlpack_status status = status_of([&] { tensor = fixture::trade(trade); });
    assert(status == expected);
  }

  void use_shared() {
    SharedCounter& shared = any_of(shared_);
    if (below(steps) == 0) {
      shared.is_closing = true;
      shared.counter.close();
    }
    const dlpack_status status = status_of([&] { shared.counter.add(1); });
    if (status == DLPACK_OK) ++shared.added;
    assert(status == DLPACK_OK || (status == DLPACK_ERROR_RELEASED && shared.is_closing));
  }

  /** Each thread gets its own message, of any length. */
  void fail() {
    const std::string letter(1, static_cast<char>('a' + below(26)));
    const size_t count = 1 + below(1200);
    std::string message;
    try {
      fixture::fail(letter, count);
    } catch (const dlpack::Error& error) {
      message = error.what();
    }
    assert(message == std::string(count, letter[0]));
  }

  void fork_and_call() {
#ifndef _WIN32
    const pid_t child = fork();
    if (child == 0) {
      // A hang ends as a failure.
      alarm(120);
      assert(fixture::Counter(4).add(1) == 5);
      for (int step = 0; step < 20; ++step) use_counter(), use_tensor();
      // Another thread may have been in a call on it, which never ends here.
      const dlpack_status status = status_of([&] { any_of(shared_).counter.add(1); });
      assert(status == DLPACK_OK || status == DLPACK_ERROR_RELEASED || status == DLPACK_ERROR_BUSY);
      _exit(0);
    }
    int outcome = -1;
    assert(waitpid(child, &outcome, 0) == child && outcome == 0);
#endif
  }

  std::mt19937 random_;
  std::vector<SharedCounter>& shared_;
  bool may_fork_;
  Slot slots_[4];
  dlpack::Tensor tensors_[4];
};

}  // namespace

int main(int count, char** arguments) {
  const char* given = getenv("DLPACK_SEED");
  const auto seed = given ? static_cast<unsigned>(std::stoull(given)) : std::random_device()();
  fprintf(stderr, "DLPACK_SEED=%u\n", seed);
  const bool may_fork = std::string(arguments[count - 1]) == "fork";
  {
    std::vector<SharedCounter> shared(8);
    std::vector<std::thread> threads;
    for (unsigned at = 0; at < thread_count; ++at) {
      threads.emplace_back([&, at] { Worker(seed + at, shared, may_fork).run(); });
    }
    for (std::thread& thread : threads) thread.join();
    for (SharedCounter& it : shared) assert(it.is_closing || it.counter.value() == it.added);
  }
  assert(fixture::live() == 0 && buffers == 0);
}
