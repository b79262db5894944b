# libshardplan. The SONAME changes only if shardplan.h breaks its callers; new settings and columns never do.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(libshardplan SHARED ${sources})
set_target_properties(libshardplan PROPERTIES OUTPUT_NAME shardplan VERSION ${PROJECT_VERSION} SOVERSION 0
                      PUBLIC_HEADER shardplan.h LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(libshardplan INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(libshardplan PRIVATE sp_engine)
target_link_options(libshardplan PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
if(NOT SHARDPLAN_SANITIZE) # clang leaves a sanitizer's runtime to the program
  target_link_options(libshardplan PRIVATE LINKER:--no-undefined)
endif()

add_executable(best_plans examples/best_plans.c)
target_link_libraries(best_plans PRIVATE libshardplan)

# Paths relative to the file itself stay right under any --prefix, and when the tree is moved.
set(pc_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH include_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" prefix_from_pc ${prefix_from_pc})
configure_file(shardplan.pc.in shardplan.pc @ONLY)

install(TARGETS libshardplan)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/shardplan.pc DESTINATION ${pc_folder})
install(FILES examples/best_plans.c DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
