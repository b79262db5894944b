#include "engine/io/version.h"

const char *sp_program_version(void)
{
    return SP_VERSION;
}
