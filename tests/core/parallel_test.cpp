#include "oplearn/core/parallel.hpp"

#include <thread>

#include "support/testing.hpp"

namespace oplearn::testing {

/// How many items of many short loops were not visited exactly once.
inline Index missed_visits(int threads) {
  const ThreadScope scope(threads);
  Index missed = 0;
  for (Index round = 0; round < 2000; ++round) {
    std::vector<int> visits(round % 11);
    parallel_for(std::ssize(visits), [&](Index i) { parallel_for(3, [&](Index) { ++visits[i]; }); });
    missed += std::ssize(visits) - std::count(visits.begin(), visits.end(), 3);
    if (round % 500 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));  // so that helpers fall asleep
  }
  return missed;
}

TEST_CASE("Parallel loops visit each item once, nested and from several threads at a time", "[parallel]") {
  for (const int threads : {1, 2, 5, 3}) CHECK(missed_visits(threads) == 0);
  Index elsewhere = -1;
  std::thread other([&] { elsewhere = missed_visits(3); });
  CHECK(missed_visits(2) == 0);
  other.join();
  CHECK(elsewhere == 0);
}

TEST_CASE("A parallel loop throws the exception of its lowest item, and later loops work", "[parallel]") {
  const ThreadScope scope(3);
  CHECK_THROWS_WITH(parallel_for(9, [](Index i) { require(i < 4, "item ", i); }), says("item 4"));
  CHECK(missed_visits(3) == 0);
}

#ifdef _OPENMP
TEST_CASE("A loop's items do run side by side", "[parallel]") {
  const ThreadScope scope(2);
  std::atomic<int> begun = 0;
  std::atomic<int> met = 0;
  parallel_for(2, [&](Index) {
    ++begun;
    for (int waits = 0; begun < 2 && waits < 10000; ++waits) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    met += begun == 2 ? 1 : 0;
  });
  CHECK(met == 2);
}

TEST_CASE("A team's leader does not wait for a helper that gets no core", "[parallel]") {
  detail::Team team(3);
  Index sum = 0;
  const auto add = [&](Index i) { sum += i; };
  team.run(7, 3, detail::IndexedCall(&add));
  CHECK(sum == 21);
}
#endif

}  // namespace oplearn::testing
