find_package(pybind11 CONFIG REQUIRED)

set(FRACSPAN_MODULES native CACHE STRING
    "What to build beside the baseline on x86-64: native (the best for this CPU), all, or a list")

file(GLOB sources CONFIGURE_DEPENDS *.cpp measures/*.cpp)

# As one unit, a module compiles in under half the time, since its files share most templates.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

# Each instruction set is a module of its own, so the linker cannot put newer instructions on the
# baseline's path.
function(add_core instruction_set)
  set(name _${instruction_set})
  pybind11_add_module(${name} NO_EXTRAS ${sources})
  target_link_libraries(${name} PRIVATE fracspan::fracspan)
  target_compile_definitions(${name} PRIVATE FRACSPAN_MODULE=${name})
  target_compile_options(${name} PRIVATE ${${instruction_set}_flags})
  if(MSVC)
    # NO_EXTRAS omits /bigobj, which a unity build needs. The sources are UTF-8.
    target_compile_options(${name} PRIVATE /bigobj /utf-8)
  endif()
  set_target_properties(${name} PROPERTIES VISIBILITY_INLINES_HIDDEN ON)
  install(TARGETS ${name} LIBRARY DESTINATION _core)
endfunction()

include(CheckCXXSymbolExists)
if(MSVC)
  check_cxx_symbol_exists(_M_X64 "" FRACSPAN_X86_64)
  set(avx2_flags /arch:AVX2)
  set(avx512_flags /arch:AVX512)
else()
  check_cxx_symbol_exists(__x86_64__ "" FRACSPAN_X86_64)
  set(avx2_flags -mavx2 -mfma)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mavx512cd)
endif()

set(known baseline avx2 avx512)
if(NOT FRACSPAN_X86_64)
  set(modules "")
elseif(FRACSPAN_MODULES STREQUAL all OR (FRACSPAN_MODULES STREQUAL native AND CMAKE_CROSSCOMPILING))
  set(modules ${known})
elseif(FRACSPAN_MODULES STREQUAL native)
  set(probe "${CMAKE_CURRENT_BINARY_DIR}/probe.cpp")
  file(WRITE "${probe}" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/cpu.hpp\"\n"
                        "int main() { return fracspan::python::get_cpu_level(); }\n")
  try_run(cpu_level probe_built "${CMAKE_CURRENT_BINARY_DIR}" "${probe}" CXX_STANDARD 17)
  list(GET known ${cpu_level} modules)
else()
  set(modules ${FRACSPAN_MODULES})
endif()

list(APPEND modules baseline)
list(REMOVE_DUPLICATES modules)
message(STATUS "fracspan's modules: ${modules}")
foreach(module IN LISTS modules)
  if(NOT module IN_LIST known)
    message(FATAL_ERROR "FRACSPAN_MODULES must be native, all, or among ${known}, not ${module}")
  endif()
  add_core(${module})
endforeach()
