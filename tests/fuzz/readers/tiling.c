/* MC2 TilingData. What is accepted must be encoded to bytes that decode and encode to themselves. */
#include "engine/launch/mc2_tiling.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

sp_status fuzz_read(const char *data, size_t length, sp_error *err)
{
    sp_mc2_tiling tiling, again;
    unsigned char first[SP_MC2_MAX_BYTES], second[SP_MC2_MAX_BYTES];
    SP_TRY(sp_mc2_tiling_decode((const unsigned char *)data, length, &tiling, err));
    const size_t n_bytes = sp_mc2_tiling_bytes(&tiling);
    fuzz_require(n_bytes <= length, "the tasks lie within the input");
    sp_mc2_tiling_encode(&tiling, first);
    fuzz_require(sp_mc2_tiling_decode(first, n_bytes, &again, err) == SP_OK, err->message);
    sp_mc2_tiling_encode(&again, second);
    fuzz_require(memcmp(first, second, n_bytes) == 0, "the bytes read back");
    return SP_OK;
}
