#pragma once

namespace fracspan {

// The build and the Python package read the version from this line.
inline constexpr const char* version = "0.3.0";

}  // namespace fracspan
