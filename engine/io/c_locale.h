/* A program that links the library may have set a locale with decimal commas. These switch the calling thread
 * to the C locale and back. Neither glibc nor musl allocates for it. */
#ifndef SP_ENGINE_IO_C_LOCALE_H
#define SP_ENGINE_IO_C_LOCALE_H

#include <locale.h>

static inline locale_t sp_enter_c_locale(void)
{
    const locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c_locale ? uselocale(c_locale) : (locale_t)0;
}

static inline void sp_leave_c_locale(locale_t previous)
{
    if (previous)
        freelocale(uselocale(previous));
}

#endif
