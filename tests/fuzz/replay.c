/* Runs a harness on the files given, with any compiler. A file named bad-* must be refused, and any other
 * accepted, so a corpus cannot quietly stop reaching the code behind its reader. */
#include "engine/io/path.h"
#include "engine/io/read.h"
#include "search/heap.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <string.h>

static bool replay(const char *path)
{
    sp_content content;
    sp_error err;
    fuzz_require(sp_read_bytes(path, SP_MAX_TEXT_BYTES, NULL, &content, &err) == SP_OK, err.message);
    const bool is_refused = fuzz_one((const uint8_t *)content.data, content.length, &err) != SP_OK;
    sp_free(content.data);
    const bool is_right = is_refused == (strncmp(sp_path_name(path), "bad-", strlen("bad-")) == 0);
    printf("%s %s: %s\n", is_right ? "ok    " : "FAILED", path, is_refused ? err.message : "accepted");
    return is_right;
}

int main(int argc, char **argv)
{
    bool passed = argc > 1;
    for (int i = 1; i < argc; i++)
        passed &= replay(argv[i]);
    return passed ? 0 : 1;
}
