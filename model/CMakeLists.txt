file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(sp_model STATIC ${sources})
target_link_libraries(sp_model PUBLIC m)
