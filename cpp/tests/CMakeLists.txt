find_package(doctest 2.4.9 REQUIRED)

# doctest's implementation is compiled once, unoptimized, for all test executables.
add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(test_main PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)

file(GLOB tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
list(TRANSFORM tests REPLACE "\\.cpp$" "")

# It replaces glibc's malloc, as the sanitizers do.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  list(REMOVE_ITEM tests allocation_test)
endif()
# Windows has no cgroups, and does not allow the colon in the name of a mock one.
if(WIN32)
  list(REMOVE_ITEM tests cgroup_limits_test)
endif()
# It forks, and needs the flags of g++ or clang.
if(NOT UNIX)
  list(REMOVE_ITEM tests no_exceptions_test)
endif()

foreach(name IN LISTS tests)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE fracspan::fracspan test_main)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_sources(link_test PRIVATE windows_macros.cpp)
if(TARGET no_exceptions_test)
  target_compile_options(no_exceptions_test PRIVATE -fno-exceptions -fno-rtti)
endif()

# Building this target checks that every header is self-contained.
set(include_dir "${PROJECT_SOURCE_DIR}/cpp/include")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${include_dir}" "${include_dir}/*.hpp")
foreach(header IN LISTS headers)
  string(MAKE_C_IDENTIFIER "${header}" stem)
  file(CONFIGURE OUTPUT "alone/${stem}.cpp" CONTENT "#include <${header}>\n")
  list(APPEND header_sources "${CMAKE_CURRENT_BINARY_DIR}/alone/${stem}.cpp")
endforeach()
add_library(headers_alone OBJECT EXCLUDE_FROM_ALL ${header_sources})
target_link_libraries(headers_alone PRIVATE fracspan::fracspan)
