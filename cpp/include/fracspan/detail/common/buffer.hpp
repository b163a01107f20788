#pragma once

#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

#include "fracspan/detail/parallel/interrupt.hpp"
#include "fracspan/failure.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace fracspan::detail {

/// Aligned scratch space that never shrinks. A copy starts empty, so each copy of an object that
/// holds buffers can run on its own thread.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  /// Bytes past the requested end that vector loops may read and write.
  static constexpr Size padding_bytes = 512;

  Buffer() = default;
  Buffer(const Buffer& /*other*/) {}
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { deallocate(); }

  /// Returns storage for `n` values. The contents are preserved unless the buffer reallocates.
  T* reserve(Size n) {
    if (data_ == nullptr || n > capacity_) grow(n);
    return data_;
  }

  T* reserve_zeroed(Size n) {
    reserve(n);
    // The page faults of a large buffer take long enough to need interrupt checks.
    for_each_chunk<Size{1} << 16>(n, [this](Size begin, Size end) {
      std::memset(static_cast<void*>(data_ + begin), 0, (end - begin) * sizeof(T));
    });
    return data_;
  }

  /// Returns `n` zeros without clearing them on every call: the caller resets the entries that it
  /// changed and then calls `release_zeroed`. If an exception prevents that, the next call clears
  /// the buffer.
  T* acquire_zeroed(Size n) {
    if (std::exchange(is_acquired_, true) || data_ == nullptr || n > capacity_) {
      reserve(n);
      reserve_zeroed(capacity_);
    }
    return data_;
  }
  void release_zeroed() { is_acquired_ = false; }

  T* data() { return data_; }
  const T* data() const { return data_; }
  Size byte_count() const { return capacity_ * sizeof(T); }

 private:
  static constexpr Size huge_page_bytes = Size{2} << 20;

  std::align_val_t get_alignment() const {
    return std::align_val_t{byte_count() >= 2 * huge_page_bytes ? huge_page_bytes : 64};
  }

  FRACSPAN_NOINLINE void grow(Size n) {
    deallocate();
    if (saturating_product(n, sizeof(T)) > numeric_max<Size> / 4) {
      throw_bad_alloc();
    }
    capacity_ = n;
    data_ = static_cast<T*>(
        ::operator new(byte_count() + padding_bytes, get_alignment(), std::nothrow));
    if (data_ == nullptr) {
      capacity_ = 0;
      throw_bad_alloc();
    }
    // Uninitialized padding could hold subnormal numbers, which are slow.
    std::memset(static_cast<void*>(data_ + n), 0, padding_bytes);
#if defined(MADV_HUGEPAGE)
    // Page faults and TLB misses would otherwise dominate long transforms.
    if (byte_count() >= 2 * huge_page_bytes)
      madvise(static_cast<void*>(data_), byte_count(), MADV_HUGEPAGE);
#endif
  }

  void deallocate() {
    if (data_ != nullptr) ::operator delete(static_cast<void*>(data_), get_alignment());
    data_ = nullptr;
    capacity_ = 0;
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    std::swap(is_acquired_, other.is_acquired_);
  }

  T* data_ = nullptr;
  Size capacity_ = 0;
  bool is_acquired_ = false;
};

}  // namespace fracspan::detail
