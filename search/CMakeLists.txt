find_package(OpenMP REQUIRED COMPONENTS C)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(sp_search STATIC ${sources})
target_link_libraries(sp_search PUBLIC sp_model PRIVATE OpenMP::OpenMP_C)

# The kernel and the ranking gain much from unrolling and from vectorising short loops.
target_compile_options(sp_search PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
# Sanitizers and coverage keep loops from vectorising, which clang would report.
target_compile_options(sp_search PRIVATE $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
