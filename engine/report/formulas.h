/* The formulas as a reader would write them. They are only shown: model/ computes. */
#ifndef SP_ENGINE_REPORT_FORMULAS_H
#define SP_ENGINE_REPORT_FORMULAS_H

#include "engine/report/html.h"

void sp_html_formulas(const sp_html *html);

#endif
