/* The native methods of Doomed.java. They need no headers, so they build for any target. */

void abort(void);

int Java_Doomed_readNull(void) { return *(volatile int *)16; }

void Java_Doomed_abort(void) { abort(); }

/* It leaves the JVM's signal handler no room, so there is no report. */
int Java_Doomed_recurse(void *env, void *class, int depth) {
    volatile char frame[256];
    frame[0] = depth;
    return Java_Doomed_recurse(env, class, depth + 1) + frame[0];
}
