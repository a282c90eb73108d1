package bench;

import org.openjdk.jmh.annotations.*;

@State(Scope.Thread)
@Fork(1)
public class Sums {
    @Param({"4096", "6"}) int n;
    int[] a, b;

    @Setup public void setUp() {
        a = new int[n];
        b = new int[n];
    }

    @Benchmark public void add() {
        for (int i = 0; i < a.length; i++) a[i] += b[i];
    }
}
