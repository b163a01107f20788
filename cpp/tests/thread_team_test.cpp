#include <fracspan/detail/parallel/thread_team.hpp>
#include <stdexcept>

#include "support.hpp"

namespace {

using namespace fracspan;
using namespace fracspan::detail;

constexpr double one_second_in_nanoseconds = 1e9;
const std::function<void()> no_poll;

void wait_until(const std::atomic<Size>& count, Size expected_count) {
  while (count < expected_count) std::this_thread::yield();
}

TEST_CASE("parallel_for is serial outside a ThreadTeam") {
  CHECK(choose_thread_count(one_second_in_nanoseconds) == 1);
  std::vector<Size> order;
  parallel_for(4, 3, [&](Size thread, Size item) { order.push_back(item + 10 * thread); });
  CHECK(order == std::vector<Size>{0, 1, 2});
}

TEST_CASE("every extra thread joins a parallel loop") {
  ThreadTeam(no_poll, 3).run(1, [](Size /*job*/) {
    CHECK(choose_thread_count(one_second_in_nanoseconds) == 4);
    CHECK(choose_thread_count(one_second_in_nanoseconds, 2) == 2);
    CHECK(choose_thread_count(100) == 1);
    std::atomic<Size> started_count{0};
    std::vector<int> calls_per_thread(4);
    parallel_for(4, 4, [&](Size thread, Size /*item*/) {
      ++calls_per_thread[thread];
      ++started_count;
      wait_until(started_count, 4);
    });
    CHECK(calls_per_thread == std::vector<int>(4, 1));
  });
}

TEST_CASE("a thread joins a parallel loop after finishing its own job") {
  ThreadTeam(no_poll).run(2, [](Size job) {
    std::atomic<Size> started_count{0};
    parallel_for(2, job == 1 ? 2 : 0, [&](Size /*thread*/, Size /*item*/) {
      ++started_count;
      wait_until(started_count, 2);
    });
  });
}

TEST_CASE("nested parallel loops run each item once") {
  std::vector<int> calls_per_item(Size{2} * 20 * 30);
  for (int round = 0; round < 30; ++round) {
    ThreadTeam(no_poll, 3).run(2, [&](Size job) {
      parallel_for(3, 20, [&](Size /*thread*/, Size outer) {
        parallel_for(choose_thread_count(one_second_in_nanoseconds), 30,
                     [&](Size /*thread*/, Size inner) {
                       ++calls_per_item[(job * 20 + outer) * 30 + inner];
                     });
      });
    });
  }
  CHECK(calls_per_item == std::vector<int>(calls_per_item.size(), 30));
}

TEST_CASE("an exception in a worker cancels the job") {
  const auto job = [](Size /*job*/) {
    parallel_for(2, 2, [](Size thread, Size /*item*/) {
      if (thread == 1) throw std::runtime_error("from a worker");
      while (true) check_interrupt(1000);
    });
    FAIL_CHECK("parallel_for returned after a worker threw");
  };
  CHECK_THROWS_CONTAINING(ThreadTeam(no_poll, 1).run(1, job), std::runtime_error, "from a worker");
}

TEST_CASE("the caller polls while it waits for a worker") {
  const std::function<void()> poll = [] { throw std::runtime_error("stop"); };
  std::atomic<Size> started_count{0};
  const auto job = [&](Size /*job*/) {
    parallel_for(2, 2, [&](Size thread, Size /*item*/) {
      ++started_count;
      wait_until(started_count, 2);
      if (thread == 0) return;
      while (true) check_interrupt(1000);
    });
  };
  CHECK_THROWS_CONTAINING(ThreadTeam(poll, 1).run(1, job), std::runtime_error, "stop");
}

}  // namespace
