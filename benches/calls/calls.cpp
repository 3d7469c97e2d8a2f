// Prints a row of JSON for each comparison.

#include <time.h>

#include <algorithm>
#include <timed.hpp>

extern "C" int by_hand_nudge(const DLTensor* points, float step);
extern "C" DLManagedTensorVersioned* by_hand_lengths(const DLTensor* points);

namespace {

using Matrix = dlpack::View<float, 2>;

/** Nanoseconds that this thread has run. */
double now() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

template <class Call>
[[gnu::noinline]] double time_each(int calls, Call call) {
  const double start = now();
  for (int done = 0; done < calls; ++done) call();
  return (now() - start) / calls;
}

/** The lower quartile of interleaved rounds, since a busy neighbouring core slows some by half. */
template <class Ours, class Peer>
void compare(const char* name, const char* goal, int calls, Ours ours, Peer peer) {
  constexpr int rounds = 101;
  std::vector<double> times[2];
  for (int turn = 0; turn < 2 * rounds; ++turn) {
    const int side = (turn + turn / 2) % 2;
    times[side].push_back(side == 0 ? time_each(calls, ours) : time_each(calls, peer));
  }
  for (auto& side : times) std::sort(side.begin(), side.end());
  const double first = times[0][rounds / 4], second = times[1][rounds / 4];
  printf(R"({"name": "%s", "ours": %.2f, "peer": %.2f, "ratio": %.3f, "goal": %s, "unit": "ns"})"
         "\n",
         name, first, second, first / second, goal);
}

void by_hand(float* first, int64_t rows) {
  int64_t shape[] = {rows, 3}, strides[] = {3, 1};
  const DLTensor tensor{first, {kDLCPU, 0}, 2, dlpack::dtype_of<float>, shape, strides, 0};
  if (by_hand_nudge(&tensor, 1) != 0) throw std::runtime_error("refused");
}

struct Deleter {
  void operator()(DLManagedTensorVersioned* managed) const {
    if (managed->deleter) managed->deleter(managed);
  }
};

/** Checks the result and the index before it reads, as `Tensor::at` does. */
float length_by_hand(float* first, int64_t rows, int64_t row) {
  int64_t shape[] = {rows, 3}, strides[] = {3, 1};
  const DLTensor points{first, {kDLCPU, 0}, 2, dlpack::dtype_of<float>, shape, strides, 0};
  const std::unique_ptr<DLManagedTensorVersioned, Deleter> result(by_hand_lengths(&points));
  if (!result) throw std::runtime_error("refused");
  const DLTensor& lengths = result->dl_tensor;
  if (result->version.major != DLPACK_MAJOR_VERSION || lengths.ndim != 1 ||
      lengths.device.device_type != kDLCPU ||
      !dlpack_same_dtype(lengths.dtype, dlpack::dtype_of<float>)) {
    throw std::runtime_error("expected float32[?] on cpu");
  }
  if (row < 0 || row >= lengths.shape[0]) throw std::out_of_range("no such row");
  const char* const data = static_cast<const char*>(lengths.data) + lengths.byte_offset;
  return reinterpret_cast<const float*>(data)[row * (lengths.strides ? lengths.strides[0] : 1)];
}

void expect_five(float length) {
  if (length != 5) throw std::runtime_error("wrong length");
}

[[gnu::noipa]] void add_by_view(Matrix view) {
  for (int64_t row = 0; row < view.shape()[0]; ++row) {
    for (int64_t column = 0; column < view.shape()[1]; ++column) view(row, column) += 1;
  }
}

[[gnu::noipa]] void add_by_pointer(float* first, int64_t rows, int64_t columns, int64_t down,
                                   int64_t across) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) first[row * down + column * across] += 1;
  }
}

dlpack::Tensor zeros(int64_t rows, int64_t columns) {
  return dlpack::Tensor::from_buffer(std::vector<float>(rows * columns), {rows, columns});
}

}  // namespace

int main() {
  const dlpack::Tensor small = zeros(4, 3), large = zeros(1 << 22, 3), square = zeros(64, 64);
  float* const first = small.data<float>();
  const auto peer = [&] { by_hand(first, 4); };
  const auto of_small = [&] { timed::nudge(small, 1); };
  compare("C++ call with a view / by hand", "1.1", 100000,
          [&] { timed::nudge(Matrix(first, {4, 3}), 1); }, peer);
  compare("C++ call with a Tensor / by hand", "1.1", 100000, of_small, peer);
  compare("C++ call with 50 MB / with 48 bytes", "1.1", 100000, [&] { timed::nudge(large, 1); },
          of_small);

  float points[12] = {0, 0, 0, 0, 3, 4};
  const auto lengths = [&] { return timed::lengths(Matrix(points, {4, 3})); };
  const auto peer_of_result = [&] { expect_five(length_by_hand(points, 4, 1)); };
  compare("C++ tensor result, read with at / by hand", "1.25", 20000,
          [&] { expect_five(lengths().at<float>({1})); }, peer_of_result);
  const auto through_view = [&] {
    const dlpack::Tensor result = lengths();
    expect_five(dlpack::View<const float, 1>(result).at(1));
  };
  compare("C++ tensor result, read through a view / by hand", "1.25", 20000, through_view,
          peer_of_result);

  const Matrix view(square);
  compare("C++ indexing a 64 x 64 view / pointer arithmetic", "1.1", 200,
          [&] { add_by_view(view); }, [&] { add_by_pointer(view.data(), 64, 64, 64, 1); });
}
