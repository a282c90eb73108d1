/* Feeds the plugin random buffers, each allocated to its exact size, from several threads.
 * Usage: fuzz COUNT. Exits 1 if a listing does not cover its buffer exactly. */

#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, START = 0x10000 };

void *decode_instructions_virtual(uintptr_t, uintptr_t, unsigned char *, uintptr_t,
                                  void *(*)(void *, const char *, void *), void *,
                                  int (*)(void *, const char *, ...), void *, const char *, int);

static long count;

static void *on_event(void *stream, const char *event, void *argument)
{
    uintptr_t *next = stream;
    if (strcmp(event, "insn") == 0 && (uintptr_t)argument != *next)
        exit(1);
    if (strcmp(event, "/insn") == 0)
        *next = (uintptr_t)argument;
    return NULL;
}

static int on_print(void *stream, const char *format, ...)
{
    char text[2000];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return length;
}

static void *work(void *first_seed)
{
    unsigned seed = (unsigned)(uintptr_t)first_seed;
    for (long i = 0; i < count / THREADS; i++) {
        size_t size = 1 + rand_r(&seed) % 16;
        unsigned char *code = malloc(size);
        for (size_t at = 0; at < size; at++)
            code[at] = (unsigned char)(rand_r(&seed) >> 8);
        uintptr_t next = START;
        decode_instructions_virtual(START, START + size, code, size, on_event, &next, on_print,
                                    NULL, i % 2 ? "intel,encoding" : "", 0);
        if (next != START + size)
            exit(1);
        free(code);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    count = atol(argv[1]);
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)(i + 1));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld buffers\n", count);
}
