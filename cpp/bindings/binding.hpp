#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fracspan/measure.hpp"
#include "fracspan/parameter_lists.hpp"

// The interface for the files in measures/. It avoids pybind11, which is slow to compile.
namespace fracspan::python {

/// One keyword argument. Reading it as the wrong type raises a TypeError that names it; `expected`
/// describes the valid values in that message.
class Argument {
 public:
  Argument(std::string name, std::shared_ptr<void> object)
      : name_(std::move(name)), object_(std::move(object)) {}

  bool is_none() const;
  bool is_bool() const;
  bool is_string() const;
  bool is_list() const;
  bool is_dict() const;

  std::int64_t as_int(const char* expected = "an integer") const;
  double as_double(const char* expected = "a real number") const;
  bool as_bool() const;
  std::string as_string(const char* expected = "a string") const;
  /// Returns the items of a list; any other value is treated as a list of one item.
  std::vector<Argument> items() const;
  std::vector<std::pair<std::string, Argument>> entries() const;
  /// Returns the index of the value in `choices`, where nullptr matches None.
  Size as_choice_index(std::initializer_list<const char*> choices,
                       const char* alternatives = "") const;

  /// Raises a ValueError "<name> must be <expected>, not <value>".
  [[noreturn]] void throw_value_error(const std::string& expected) const;

  /// Reads an enumeration whose values are in the order of `choices`.
  template <class Enumeration>
  void read_enum(Enumeration& target, std::initializer_list<const char*> choices) const {
    if (object_) target = static_cast<Enumeration>(as_choice_index(choices));
  }

  /// Leaves `target` unchanged if the keyword is absent.
  template <class T>
  void read_into(T& target) const {
    if (object_) read(target);
  }

 private:
  void read(std::int64_t& target) const { target = as_int(); }
  void read(double& target) const { target = as_double(); }
  void read(bool& target) const { target = as_bool(); }
  void read(Orders& target) const;
  std::vector<std::int64_t> as_int_vector() const;

  template <class Tag>
  void read(detail::Lags<Tag>& target) const {
    const std::vector<std::int64_t> values = as_int_vector();
    target = is_list() ? detail::Lags<Tag>(values) : detail::Lags<Tag>(values[0]);
  }

  template <class T>
  void read(std::optional<T>& target) const {
    if (is_none()) return target.reset();
    read(target.emplace());
  }

  std::string name_;
  std::shared_ptr<void> object_;  // A PyObject.
};

/// The keyword arguments of a Python function.
class KeywordArguments {
 public:
  explicit KeywordArguments(void* dictionary) : dictionary_(dictionary) {}
  Argument operator[](const char* name) const;

 private:
  void* dictionary_;
};

/// An axis of the result for one series or case.
struct Axis {
  /// Placeholders for sizes that depend on the input. `rest` is the column count divided by the
  /// sizes of the other axes.
  static constexpr std::int64_t time = -1, channels = -2, rest = -3;

  const char* name;
  std::int64_t size;

  Axis(const char* axis_name, std::int64_t placeholder) : name(axis_name), size(placeholder) {}
  Axis(const char* axis_name, Size count)
      : name(axis_name), size(static_cast<std::int64_t>(count)) {}
};

/// A measure and the axes of its result. The measure is immutable and is cloned for each call, so
/// threads may share a handle.
struct MeasureHandle {
  std::shared_ptr<const Measure> measure;
  std::vector<Axis> axes;
  bool has_channels = false;
};

/// Wraps a per-series measure. Without axes, its result is a scalar.
template <class MeasureType>
MeasureHandle make_series_handle(const MeasureType& measure, std::vector<Axis> axes = {}) {
  return {std::make_shared<const MeasureType>(measure), std::move(axes), false};
}

/// Wraps a measure that takes the last two axes of its input as one case.
template <class MeasureType>
MeasureHandle make_case_handle(const MeasureType& measure, std::vector<Axis> axes) {
  return {std::make_shared<const MeasureType>(measure), std::move(axes), true};
}

/// A self-registering linked-list node, so that no central file has to list the bindings.
template <class Function>
struct RegistryEntry {
  static inline const RegistryEntry* last = nullptr;
  const char* name;
  Function function;
  const RegistryEntry* previous;

  RegistryEntry(const char* entry_name, Function entry_function) noexcept
      : name(entry_name), function(entry_function), previous(std::exchange(last, this)) {}
};

/// A static instance registers a measure under its name, for `create_measure`.
using Binding = RegistryEntry<MeasureHandle (*)(const KeywordArguments&)>;

}  // namespace fracspan::python
