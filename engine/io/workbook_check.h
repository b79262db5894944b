/* libxlsxwriter does not check its writes to temporary files: when /tmp is full it zips what it got of a
 * sheet, and reports success. So its output is checked. */
#ifndef SP_ENGINE_IO_WORKBOOK_CHECK_H
#define SP_ENGINE_IO_WORKBOOK_CHECK_H

#include "model/base/error.h"

/* Fails unless the bytes are a zip file in which every part closes each XML element that it opens, and the
 * sheets have n_cells cells: a cut between two rows leaves the elements balanced. `name` starts the message.
 */
sp_status sp_check_workbook(const char *bytes, size_t length, size_t n_cells, const char *name,
                            sp_error *err);

#endif
