#include <filesystem>
#include <fracspan/detail/parallel/cgroup_limits.hpp>
#include <map>
#include <string>

#include "support.hpp"

namespace {

using fracspan::Size;
using fracspan::detail::no_quota;
using Files = std::map<std::string, std::string>;

/// Returns the quota of a mock root with these mounts, cgroups and files under /sys/fs/cgroup.
Size read_mock_quota(const std::string& mounts, const std::string& groups, const Files& limits,
                     Size (*read_limit)(const std::string&) = fracspan::detail::read_cpu_quota) {
  namespace fs = std::filesystem;
  const fs::path root =
      fs::temp_directory_path() / ("fracspan-" + std::to_string(std::random_device()()));
  Files files{{"proc/self/mountinfo", "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n" + mounts},
              {"proc/self/cgroup", groups}};
  for (const auto& [name, text] : limits) files["sys/fs/cgroup/" + name] = text;
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const Size quota = read_limit(root.string());
  fs::remove_all(root);
  return quota;
}

TEST_CASE("read_cpu_quota reads cgroup v2") {
  const std::string mount = "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw";
  const auto read_root_quota = [&](const char* text) {
    return read_mock_quota(mount, "0::/", {{"cpu.max", text}});
  };
  CHECK(read_root_quota("200000 100000") == 2);
  CHECK(read_root_quota("250000 100000") == 3);
  CHECK(read_root_quota("1000 100000") == 1);
  for (const char* text : {"max 100000", "", "100000 0", "nonsense"})
    CHECK(read_root_quota(text) == no_quota);

  const Files nested{{"pods/cpu.max", "400000 100000"},
                     {"pods/a:b/cpu.max", "max 100000"},
                     {"pods/a:b/job/cpu.max", "800000 100000"},
                     {"pods/other/cpu.max", "100000 100000"}};
  CHECK(read_mock_quota(mount, "0::/pods/a:b/job", nested) == 4);
  CHECK(read_mock_quota(mount, "0::/pods/other", nested) == 1);
  CHECK(read_mock_quota(mount, "0::/elsewhere", nested) == no_quota);
}

TEST_CASE("read_cpu_quota reads cgroup v1") {
  const auto format_mounts = [](const std::string& top) {
    return "31 22 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
           "32 22 0:28 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
           "33 22 0:29 " +
           top + " /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct";
  };
  const auto format_cgroups = [](const std::string& group) {
    return "5:cpuset:/\n4:cpu,cpuacct:" + group + "\n0::/";
  };
  const Files limits{{"cpu,cpuacct/cpu.cfs_quota_us", "-1"},
                     {"cpu,cpuacct/cpu.cfs_period_us", "100000"},
                     {"cpu,cpuacct/job/cpu.cfs_quota_us", "150000"},
                     {"cpu,cpuacct/job/cpu.cfs_period_us", "50000"}};
  CHECK(read_mock_quota(format_mounts("/"), format_cgroups("/"), limits) == no_quota);
  CHECK(read_mock_quota(format_mounts("/"), format_cgroups("/job"), limits) == 3);
  CHECK(read_mock_quota(format_mounts("/docker/1f"), format_cgroups("/docker/1f/job"), limits) ==
        3);
  CHECK(read_mock_quota(format_mounts("/docker/1f"), format_cgroups("/docker/1f0/job"), limits) ==
        no_quota);
}

TEST_CASE("read_memory_limit reads cgroup v1 and v2") {
  using fracspan::detail::read_memory_limit;
  const std::string v2_mount = "30 22 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw";
  const Files v2_limits{{"pod/memory.max", "2000000"}, {"pod/job/memory.max", "max"}};
  CHECK(read_mock_quota(v2_mount, "0::/pod/job", v2_limits, read_memory_limit) == 2000000);
  CHECK(read_mock_quota(v2_mount, "0::/other", v2_limits, read_memory_limit) == no_quota);
  const std::string v1_mount = "33 22 0:29 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory";
  CHECK(read_mock_quota(v1_mount, "5:cpu:/\n4:memory:/job",
                        {{"memory/job/memory.limit_in_bytes", "3000000"}},
                        read_memory_limit) == 3000000);
}

TEST_CASE("read_cpu_quota returns no_quota without cgroup mounts") {
  CHECK(read_mock_quota("", "", {}) == no_quota);
}

}  // namespace
