/* Preloaded into an AArch64 JVM under qemu, where no sampler of the host sees its registers.
   Once the file $SAMPLES exists, each SIGPROF writes a slot there: 33 registers, then stack. */
enum { SLOT = 16384, REGISTERS = 33 * 8, REGISTERS_AT = 184, SP = 31, PAGE = 4096 };
enum { SIGPROF = 27, ITIMER_PROF = 2, WITH_CONTEXT_AND_RESTART = 0x10000004, O_WRONLY = 1 };
struct action { void *handler; char mask[128]; int flags; void *restorer; };

int sigaction(int, const struct action *, void *), setitimer(int, const long *, void *);
int open(const char *, int), *__errno_location(void);
long pwrite(int, const void *, unsigned long, long);
char *getenv(const char *);

static const char *path;
static int file = -1;
static long slots;

static void sample(int signal, void *info, char *context) {
    int saved_errno = *__errno_location();
    if (file >= 0 || (file = open(path, O_WRONLY)) >= 0) {
        unsigned long *registers = (unsigned long *)(context + REGISTERS_AT), from = registers[SP];
        long at = __atomic_fetch_add(&slots, 1, __ATOMIC_RELAXED) * SLOT, end = at + SLOT;
        at += pwrite(file, registers, REGISTERS, at);
        for (long size = PAGE - from % PAGE; at + size <= end; at += size, from += size, size = PAGE)
            if (pwrite(file, (void *)from, size, at) != size) break;
    }
    *__errno_location() = saved_errno;
}

__attribute__((constructor)) static void start(void) {
    static const struct action action = {sample, {0}, WITH_CONTEXT_AND_RESTART};
    static const long every[] = {0, 4000, 0, 4000};
    path = getenv("SAMPLES");
    sigaction(SIGPROF, &action, 0);
    setitimer(ITIMER_PROF, every, 0);
}
