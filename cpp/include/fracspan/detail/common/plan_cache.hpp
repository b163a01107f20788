#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "fracspan/detail/common/base.hpp"

#if defined(__unix__) || defined(__APPLE__)
#include <pthread.h>
#endif

namespace fracspan::detail {

/// A thread-safe LRU cache of FFT plans and filter spectra.
class PlanCache {
 public:
  static constexpr Size max_total_bytes = Size{32} << 20;
  static constexpr Size max_entry_bytes = max_total_bytes / 4;

  /// Returns the cached T for these parameters, or calls `factory` on a miss. T must have
  /// `byte_count()`.
  template <class T, class Factory>
  static std::shared_ptr<const T> get_or_create(Size size, double parameter, Size variant,
                                                Factory factory) {
    static char type_tag;
    const Key key{&type_tag, size, parameter, variant};
    if (auto cached = get_instance().find(key)) return std::static_pointer_cast<const T>(cached);
    auto created = std::make_shared<const T>(factory());  // Unlocked: may reenter the cache.
    get_instance().insert({key, created, created->byte_count() + entry_overhead_bytes});
    return created;
  }

 private:
  using Key = std::tuple<const void*, Size, double, Size>;
  struct Entry {
    Key key;
    std::shared_ptr<const void> value;
    Size bytes;
  };
  static constexpr Size entry_overhead_bytes = 4096;

  PlanCache() {
#if defined(__unix__) || defined(__APPLE__)
    // A forked child must not inherit the mutex in a locked state.
    const auto unlock = [] { get_instance().mutex_.unlock(); };
    pthread_atfork([] { get_instance().mutex_.lock(); }, unlock, unlock);
#endif
  }

  static PlanCache& get_instance() {
    static auto* const cache = new PlanCache;  // Never destroyed: threads may outlive main.
    return *cache;
  }

  std::shared_ptr<const void> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto match = index_.find(key);
    if (match == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, match->second);
    return match->second->value;
  }

  void insert(const Entry& entry) {
    const std::scoped_lock lock(mutex_);
    if (entry.bytes > max_entry_bytes || index_.count(entry.key) != 0) return;
    entries_.push_front(entry);
    bytes_ += entry.bytes;
    index_[entry.key] = entries_.begin();
    while (bytes_ > max_total_bytes) {
      bytes_ -= entries_.back().bytes;
      index_.erase(entries_.back().key);
      entries_.pop_back();
    }
  }

  std::mutex mutex_;
  std::list<Entry> entries_;
  std::map<Key, std::list<Entry>::iterator> index_;
  Size bytes_ = 0;
};

}  // namespace fracspan::detail
