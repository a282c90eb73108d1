package bench;

import org.openjdk.jmh.annotations.*;

/** Its forks inherit no option from the JVM that starts them. */
@State(Scope.Thread)
@Fork(value = 1, jvmArgs = "-Xmx256m")
public class OwnFlags {
    int[] a = new int[1024];

    static void shift(int[] a, int from, int to, int n) {
        for (int i = 0; i < n; i++) a[to + i] = a[from + i] + 1;
    }

    @Benchmark public void run() {
        shift(a, 0, 0, a.length);
    }

    @Benchmark public int tiny() {
        return Integer.bitCount(a.length) * 31;
    }
}
