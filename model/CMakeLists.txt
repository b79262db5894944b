file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(sp_model STATIC ${sources})
target_link_libraries(sp_model PUBLIC m)

# The presets are JSON files, built in as text. Whatever compiles presets.c needs this folder on its path.
file(GLOB presets CONFIGURE_DEPENDS presets/*/*.json)
set(preset_tables ${CMAKE_CURRENT_BINARY_DIR}/preset_tables.inc)
add_custom_command(OUTPUT ${preset_tables}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${preset_tables} -P ${CMAKE_CURRENT_SOURCE_DIR}/presets/embed.cmake
  DEPENDS ${presets} presets/embed.cmake
  COMMENT "Embedding the presets" VERBATIM)
add_custom_target(sp_presets DEPENDS ${preset_tables})
add_dependencies(sp_model sp_presets)
target_sources(sp_model PRIVATE ${preset_tables})
target_include_directories(sp_model PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
