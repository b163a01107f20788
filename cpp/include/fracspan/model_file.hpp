#pragma once

#include <filesystem>

#include "fracspan/detail/model/file.hpp"

namespace fracspan {

/// Returns the task of a model file. Task::anomaly needs AnomalyModel, and the others need Model.
inline Task read_model_task(const std::filesystem::path& path) {
  return static_cast<Task>(detail::model::read_file(path).task);
}

}  // namespace fracspan
