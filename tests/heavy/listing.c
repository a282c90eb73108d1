/* listing PLUGIN OPTIONS: has the plugin print each line of hex on stdin, then an empty line. */

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef void *entry(uintptr_t, uintptr_t, unsigned char *, uintptr_t, void *, void *, void *,
                    void *, const char *, int);

int main(int count, char **arguments)
{
    entry *decode = (entry *)dlsym(dlopen(arguments[1], RTLD_NOW), "decode_instructions_virtual");
    char line[4096];
    unsigned char code[sizeof line / 2];
    while (decode && fgets(line, sizeof line, stdin)) {
        uintptr_t start = 0x10000000, size = 0;
        for (char *digits = line; *digits != '\n';)
            code[size++] = strtoul(digits, &digits, 16);
        decode(start, start + size, code, size, NULL, NULL, NULL, stdout, arguments[2], 1);
        puts("");
    }
    return !decode;
}
