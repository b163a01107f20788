foreach(name IN ITEMS first_steps condition_monitor)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE fracspan::fracspan)
  # Without a build type or an -O flag, the library would run about 100 times slower.
  if(NOT MSVC AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    target_compile_options(${name} PRIVATE "$<$<CONFIG:>:-O3;-DNDEBUG>")
  endif()
endforeach()

# The monitor needs a model from Python, so tests/model runs it.
add_test(NAME first_steps COMMAND first_steps)
