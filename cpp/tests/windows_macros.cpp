// The second translation unit of link_test. It includes every public header after defining the
// macros of windows.h as syntax errors. The dependencies come first: they are not under test.
#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <chrono>
#include <cmath>
#include <complex>
#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <functional>
#include <limits>
#include <list>
#include <locale>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <variant>
#include <vector>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COLLIDES_WITH_WINDOWS_H 0 0
#define min(...) COLLIDES_WITH_WINDOWS_H
#define max(...) COLLIDES_WITH_WINDOWS_H
#define near COLLIDES_WITH_WINDOWS_H
#define far COLLIDES_WITH_WINDOWS_H
#define small COLLIDES_WITH_WINDOWS_H
#define hyper COLLIDES_WITH_WINDOWS_H
#define pascal COLLIDES_WITH_WINDOWS_H
#define interface COLLIDES_WITH_WINDOWS_H
#define IN COLLIDES_WITH_WINDOWS_H
#define OUT COLLIDES_WITH_WINDOWS_H
#define OPTIONAL COLLIDES_WITH_WINDOWS_H
#define CONST COLLIDES_WITH_WINDOWS_H
#define VOID COLLIDES_WITH_WINDOWS_H
#define ERROR COLLIDES_WITH_WINDOWS_H
#define DELETE COLLIDES_WITH_WINDOWS_H
#define ABSOLUTE COLLIDES_WITH_WINDOWS_H
#define RELATIVE COLLIDES_WITH_WINDOWS_H
#define TRANSPARENT COLLIDES_WITH_WINDOWS_H
#define IGNORE COLLIDES_WITH_WINDOWS_H
#define INFINITE COLLIDES_WITH_WINDOWS_H
#define TRUE COLLIDES_WITH_WINDOWS_H
#define FALSE COLLIDES_WITH_WINDOWS_H
#define NEAR COLLIDES_WITH_WINDOWS_H
#define FAR COLLIDES_WITH_WINDOWS_H
// NOLINTEND(bugprone-macro-parentheses)

#include <fracspan/fracspan.hpp>

const void* get_table_from_other_unit() { return &fracspan::detail::XLogXTable::get(); }
