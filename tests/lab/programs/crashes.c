/* The native methods of Crashes.java. They need no headers, so they build for any target. */

int Java_Crashes_readNull(void) { return *(volatile int *)16; }

int Java_Crashes_divide(void *env, void *class, int divisor) { return 100 / divisor; }

/* As the prologue of a huge frame probes it. Plain recursion leaves no room to write a report. */
void Java_Crashes_exhaustStack(void) {
    volatile char here;
    for (volatile char *page = &here;; page -= 4096) {
        *page = 0;
    }
}

void Java_Crashes_callNull(void) {
    void (*volatile function)(void) = 0;
    function();
}

void Java_Crashes_trap(void) { __builtin_trap(); }

void Java_Crashes_useVectors(void) {
#ifdef __aarch64__
    __asm__(".inst 0x0420e3e0"); /* cntb x0, of SVE */
#else
    __asm__("vpxor %ymm0, %ymm0, %ymm0");
#endif
}

void Java_Crashes_misuseJni(void ***env) {
    enum { GET_ARRAY_LENGTH = 171 };
    ((int (*)(void *, void *))(*env)[GET_ARRAY_LENGTH])(env, 0);
}

#ifdef _WIN32
void RaiseException(unsigned code, unsigned flags, unsigned count, void *arguments);

void Java_Crashes_throwCxx(void) { RaiseException(0xe06d7363, 1, 0, 0); }
#else
int getpid(void);

int Java_Crashes_callLibc(void) { return getpid(); }
#endif
