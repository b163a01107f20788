#pragma once

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

#include "fracspan/detail/common/base.hpp"

// A container sees all of its host's cores and memory; Linux cgroups limit their use instead.
namespace fracspan::detail {

inline constexpr Size no_quota = numeric_max<Size>;

/// Returns the CPU quota of one cgroup in cores, rounded up.
inline Size read_cgroup_cpu_quota(const std::string& directory, bool is_v2) {
  std::int64_t quota = 0;  // "max" or -1 means no limit.
  std::int64_t period = 0;
  if (is_v2) {
    std::ifstream(directory + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(directory + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(directory + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<Size>((quota - 1) / period + 1) : no_quota;
}

/// Returns the memory limit of one cgroup in bytes.
inline Size read_cgroup_memory_limit(const std::string& directory, bool is_v2) {
  Size limit = 0;  // "max" means no limit.
  std::ifstream(directory + (is_v2 ? "/memory.max" : "/memory.limit_in_bytes")) >> limit;
  return limit > 0 ? limit : no_quota;
}

inline bool has_controller(const std::string& controllers, const std::string& controller) {
  return (',' + controllers + ',').find(',' + controller + ',') != std::string::npos;
}

/// Returns this process's cgroup path, from lines of the form "id:controllers:path".
inline std::string read_cgroup_path(const std::string& root, const std::string& controller,
                                    bool is_v2) {
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string id, controllers, path;
  while (std::getline(std::getline(std::getline(groups, id, ':'), controllers, ':'), path)) {
    if (is_v2 ? controllers.empty() : has_controller(controllers, controller)) return path;
  }
  return {};
}

/// Returns the minimum limit of this process's cgroup and its ancestors. `root` replaces "/".
inline Size read_cgroup_limit(const std::string& root, const std::string& controller,
                              Size (*read_limit)(const std::string& directory, bool is_v2)) {
  Size min_limit = no_quota;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const Size separator_index = line.find(" - cgroup");
    if (separator_index == std::string::npos) continue;
    std::string ignored, mount_root, directory, type, controllers;
    std::istringstream(line) >> ignored >> ignored >> ignored >> mount_root >> directory;
    std::istringstream(line.substr(separator_index)) >> ignored >> type >> ignored >> controllers;
    const bool is_v2 = type == "cgroup2";
    if (!is_v2 && !has_controller(controllers, controller)) continue;

    // A container may mount only the subtree at `mount_root`.
    if (mount_root == "/") mount_root.clear();
    std::string path = read_cgroup_path(root, controller, is_v2) + '/';
    if (path.compare(0, mount_root.size() + 1, mount_root + '/') != 0) continue;
    path.erase(0, mount_root.size());
    directory.insert(0, root);
    while (!path.empty()) {
      path.erase(path.rfind('/'));
      min_limit = minimum(min_limit, read_limit(directory + path, is_v2));
    }
  }
  return min_limit;
}

inline Size read_cpu_quota(const std::string& root = {}) {
  return read_cgroup_limit(root, "cpu", read_cgroup_cpu_quota);
}

inline Size read_memory_limit(const std::string& root = {}) {
  return read_cgroup_limit(root, "memory", read_cgroup_memory_limit);
}

}  // namespace fracspan::detail
