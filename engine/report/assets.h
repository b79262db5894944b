/* The files of engine/web/ that a report embeds. */
#ifndef SP_ENGINE_REPORT_ASSETS_H
#define SP_ENGINE_REPORT_ASSETS_H

#include <stddef.h>

typedef struct {
    const char *style, *report_script, *page_script;
    const unsigned char *module; /* WebAssembly */
    size_t module_bytes;         /* 0 in a build without the toolchain, which has no what-if page */
} sp_assets;

/* Defined by the CMake target sp_web, which only the program links. */
extern const sp_assets sp_built_assets;

#endif
