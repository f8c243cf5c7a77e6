find_package(cmocka REQUIRED)

# tests/unit/MODULE/test_NAME.c is one program, linked with that module and with the directory's
# other C files.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/test_*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(directory "${source}" DIRECTORY)
  get_filename_component(module "${directory}" NAME)
  get_filename_component(stem "${source}" NAME_WE)
  string(REGEX REPLACE "^test_" "${module}_" name "${stem}")
  if(NOT TARGET autotune_${module}_test_support)
    file(GLOB support CONFIGURE_DEPENDS "${directory}/*.c")
    list(FILTER support EXCLUDE REGEX "/test_[^/]*$")
    add_library(autotune_${module}_test_support STATIC unit/support.c ${support})
    target_link_libraries(autotune_${module}_test_support PUBLIC autotune_${module} cmocka)
    target_compile_definitions(autotune_${module}_test_support
                               PUBLIC AT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  endif()
  add_executable(test_${name} "${source}")
  target_link_libraries(test_${name} PRIVATE autotune_${module}_test_support)
  add_test(NAME unit.${name} COMMAND test_${name})
  set_tests_properties(unit.${name} PROPERTIES
    TIMEOUT 600 ENVIRONMENT "AUTOTUNE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache/${name}")
endforeach()
