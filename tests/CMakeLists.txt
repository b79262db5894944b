find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(sp_test_support STATIC ${support_sources})
target_link_libraries(sp_test_support PUBLIC sp_engine PkgConfig::CMOCKA)
target_compile_definitions(sp_test_support PUBLIC SP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One program per file: tests/model/test_sheet.c becomes the target and the test model_sheet.
file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     model/test_*.c search/test_*.c engine/test_*.c)
foreach(source ${unit_tests})
  string(REGEX REPLACE "^([a-z]+)/test_(.*)\\.c$" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE sp_test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name})
endforeach()
