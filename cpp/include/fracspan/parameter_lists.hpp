#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "fracspan/detail/common/validation.hpp"

// Parameters that take one value or several.
namespace fracspan {

/// One fractional order, or several. Each gives its own block of results.
struct Orders {
  std::vector<double> values;
  Orders(double order) : values{order} {}
  Orders(std::initializer_list<double> orders) : values(orders) {}
  Orders(std::vector<double> orders) : values(std::move(orders)) {}
};

namespace detail {

/// A list of lags. An integer s means 1, ..., s. Tag::name is the parameter's name in errors.
template <class Tag>
class Lags {
 public:
  struct Run {
    Size first, count;
  };

  Lags(std::int64_t count) : runs_{{1, require_count(Tag::name, count, 1)}} {}
  Lags(std::initializer_list<std::int64_t> lags) : Lags(std::vector<std::int64_t>(lags)) {}
  Lags(const std::vector<std::int64_t>& lags) {
    require(!lags.empty(), Tag::name, "an integer or a non-empty list", "an empty list");
    for (const std::int64_t value : lags) {
      const Size lag = require_count(Tag::name, value, 1);
      if (runs_.empty() || runs_.back().first + runs_.back().count != lag) {
        runs_.push_back({lag, 0});
      }
      ++runs_.back().count;
    }
  }

  /// The values in order, as runs of consecutive ones.
  const std::vector<Run>& runs() const { return runs_; }

  template <class Visitor>
  void for_each(Visitor visit) const {
    for (const Run& run : runs_) {
      for (Size i = 0; i < run.count; ++i) visit(run.first + i);
    }
  }

  Size size() const {
    Size total = 0;
    for (const Run& run : runs_) total += run.count;
    return total;
  }

  Size max_lag() const {
    Size result = 0;
    for (const Run& run : runs_) result = maximum(result, run.first + run.count - 1);
    return result;
  }

 private:
  std::vector<Run> runs_;
};

struct SpansTag {
  static constexpr const char* name = "spans";
};
struct ScalesTag {
  static constexpr const char* name = "scales";
};

}  // namespace detail

using Spans = detail::Lags<detail::SpansTag>;
using Scales = detail::Lags<detail::ScalesTag>;

}  // namespace fracspan
