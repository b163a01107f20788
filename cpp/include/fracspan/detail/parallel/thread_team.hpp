#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "fracspan/detail/parallel/parallel_for.hpp"

namespace fracspan::detail {

/// Runs job(0) on the calling thread and job(1), job(2), ... on threads that are joined before
/// `run` returns, so no thread exists at a later fork. Idle threads execute the items of other
/// threads' parallel loops. The first exception cancels the other threads at their next interrupt
/// check and is rethrown.
class ThreadTeam final : public TaskScheduler {
 public:
  /// `poll` is called on this thread about every 50 ms, and may throw. Up to `extra_thread_count`
  /// more threads start when a job enters a parallel loop.
  explicit ThreadTeam(const std::function<void()>& poll, Size extra_thread_count = 0)
      : poll_(poll), unstarted_count_(extra_thread_count), idle_count_(extra_thread_count) {}

  /// The jobs must take their work from a shared queue, since fewer than `job_count` threads may
  /// start.
  template <class Job>
  void run(Size job_count, const Job& job) {
    const SchedulerScope scheduler_scope(*this);
    const auto run_job = [this, &job](Size i) {
      run_capturing_exception([&] { job(i); });
      update_and_notify([this] { --pending_job_count_; });
      ++idle_count_;
      run_tasks_until_zero(pending_job_count_);
    };
    for (Size i = 1; i < job_count; ++i) {
      const std::scoped_lock lock(mutex_);
      if (!start_thread([run_job, i] { run_job(i); })) break;
      ++pending_job_count_;
    }
    run_job(0);
    for (std::thread& thread : threads_) thread.join();
    if (first_exception_) std::rethrow_exception(first_exception_);
  }

  Size idle_count() const override { return idle_count_; }

  void parallel_for(Size thread_count, Size item_count, Function function,
                    const void* body) override {
    ParallelTask task{function, body, item_count, thread_count};
    update_and_notify([&] {
      task.next_task = task_list_.exchange(&task);
      for (; unstarted_count_ != 0 && idle_count_ < unstarted_count_ + thread_count - 1;
           --unstarted_count_) {
        if (!start_thread([this] { run_tasks_until_zero(pending_job_count_); })) --idle_count_;
      }
    });
    run_items(task, 0);
    {
      const std::scoped_lock lock(mutex_);
      dequeue(task);
    }
    ++idle_count_;
    run_tasks_until_zero(task.active_worker_count);
    --idle_count_;
    throw_if_cancelled();  // Cancellation may have skipped items.
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds poll_interval{50};
  /// Idle threads spin this long, because a wake-up takes longer than the usual interval between
  /// two parallel loops.
  static constexpr std::chrono::microseconds spin_duration{300};
  struct Cancelled : std::exception {};

  /// A parallel loop that idle threads may join. Tasks form a linked list guarded by `mutex_`.
  struct ParallelTask {
    Function function;
    const void* body;
    Size item_count, max_worker_count;
    Size worker_count = 1;
    ParallelTask* next_task = nullptr;
    std::atomic<Size> next_item{0}, active_worker_count{0};
  };

  /// Installs the team as this thread's scheduler and interrupt handler.
  class SchedulerScope {
   public:
    explicit SchedulerScope(ThreadTeam& team)
        : interrupt_scope_([&team] { team.check_cancellation(); }),
          previous_(std::exchange(get_current(), &team)) {}
    ~SchedulerScope() { get_current() = previous_; }
    SchedulerScope(const SchedulerScope&) = delete;
    SchedulerScope& operator=(const SchedulerScope&) = delete;

   private:
    InterruptScope interrupt_scope_;
    TaskScheduler* previous_;
  };

  /// Requires `mutex_` to be locked. Returns whether the thread started.
  template <class Work>
  bool start_thread(const Work& work) {
    return !try_call([&] {
      threads_.emplace_back([this, work] {
        const SchedulerScope scheduler_scope(*this);
        work();
      });
    });
  }

  template <class Update>
  void update_and_notify(const Update& update) {
    const std::scoped_lock lock(mutex_);
    update();
    state_changed_.notify_all();
  }

  void run_items(ParallelTask& task, Size worker_index) {
    run_capturing_exception([&] {
      for (Size item_index = 0;
           !is_cancelled_ && (item_index = task.next_item++) < task.item_count;) {
        task.function(task.body, worker_index, item_index);
      }
    });
  }

  void dequeue(const ParallelTask& task) {
    if (task_list_ == &task) task_list_ = task.next_task;
    for (ParallelTask* other = task_list_; other != nullptr; other = other->next_task) {
      if (other->next_task == &task) other->next_task = task.next_task;
    }
  }

  void run_tasks_until_zero(const std::atomic<Size>& count) {
    const auto should_wake = [&] { return count == 0 || task_list_ != nullptr; };
    while (count != 0) {
      for (const auto deadline = Clock::now() + spin_duration;
           !should_wake() && Clock::now() < deadline;) {
        std::this_thread::yield();
      }
      std::unique_lock lock(mutex_);
      state_changed_.wait_for(lock, poll_interval, should_wake);
      ParallelTask* task = count == 0 ? nullptr : task_list_.load();
      if (task != nullptr) {
        const Size worker_index = task->worker_count++;
        if (task->worker_count == task->max_worker_count) dequeue(*task);
        ++task->active_worker_count;
        --idle_count_;
        lock.unlock();
        run_items(*task, worker_index);
        update_and_notify([&] {
          dequeue(*task);
          ++idle_count_;
          --task->active_worker_count;  // Last: the task may be destroyed after this.
        });
      } else {
        lock.unlock();
      }
      if (count != 0 && !is_cancelled_) run_capturing_exception([this] { check_cancellation(); });
    }
  }

  /// Returns the exception that `work` threw, if any.
  template <class Work>
  static std::exception_ptr try_call(const Work& work) {
#if FRACSPAN_EXCEPTIONS
    try {
      work();
    } catch (const std::exception&) {
      return std::current_exception();
    }
#else
    work();
#endif
    return nullptr;
  }

  template <class Work>
  void run_capturing_exception(const Work& work) {
    const std::exception_ptr error = try_call(work);
    if (error && !is_cancelled_.exchange(true)) first_exception_ = error;
  }

  void throw_if_cancelled() const {
#if FRACSPAN_EXCEPTIONS
    if (is_cancelled_) throw Cancelled();
#endif
  }

  void check_cancellation() {
    throw_if_cancelled();
    if (!poll_ || std::this_thread::get_id() != caller_id_) return;
    const auto now = Clock::now();
    if (last_poll_ == Clock::time_point()) last_poll_ = now;
    if (now - last_poll_ < poll_interval) return;
    last_poll_ = now;
    poll_();
  }

  const std::function<void()>& poll_;
  std::thread::id caller_id_ = std::this_thread::get_id();
  Clock::time_point last_poll_;
  std::atomic<bool> is_cancelled_{false};
  std::exception_ptr first_exception_;
  std::mutex mutex_;
  std::condition_variable state_changed_;
  std::vector<std::thread> threads_;
  Size unstarted_count_;
  std::atomic<Size> idle_count_;  // Includes threads that have not started.
  std::atomic<Size> pending_job_count_{1};
  std::atomic<ParallelTask*> task_list_{nullptr};
};

}  // namespace fracspan::detail
