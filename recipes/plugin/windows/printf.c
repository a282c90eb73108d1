/* The UCRT exports no printf family, only the two workers that its headers wrap. */

#include <stdarg.h>
#include <stdio.h>

#define WITH_ARGUMENTS_AFTER(last, call) \
    va_list arguments;                   \
    va_start(arguments, last);           \
    int count = call;                    \
    va_end(arguments);                   \
    return count

int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments)
{
    return __stdio_common_vsprintf(_CRT_INTERNAL_PRINTF_STANDARD_SNPRINTF_BEHAVIOR, buffer, size,
                                   format, NULL, arguments);
}

int vfprintf(FILE *stream, const char *format, va_list arguments)
{
    return __stdio_common_vfprintf(0, stream, format, NULL, arguments);
}

int snprintf(char *buffer, size_t size, const char *format, ...)
{
    WITH_ARGUMENTS_AFTER(format, vsnprintf(buffer, size, format, arguments));
}

int fprintf(FILE *stream, const char *format, ...)
{
    WITH_ARGUMENTS_AFTER(format, vfprintf(stream, format, arguments));
}

int printf(const char *format, ...)
{
    WITH_ARGUMENTS_AFTER(format, vfprintf(stdout, format, arguments));
}
