/* The what-if page's form, written from the settings table. engine/web/whatif.js fills it in. */
#ifndef SP_ENGINE_REPORT_FORM_H
#define SP_ENGINE_REPORT_FORM_H

#include "engine/report/html.h"

void sp_html_form(const sp_html *html);

#endif
