package lab;

import java.util.ArrayDeque;
import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.Blackhole;

/** All take only nanoseconds, but only some have lost their work. */
@State(Scope.Thread)
public class TinyBenchmark {
    double x = 7;
    int[] numbers = new int[100_000];
    ArrayDeque<String> queue = new ArrayDeque<>();

    double x() { return x; }
    static double cube(double side) { return side * side * side; }
    static int request() { Blackhole.consumeCPU(10); return 200; }

    @Benchmark public void empty() {}
    @Benchmark public double getter() { return x(); }
    @Benchmark public void poll() { queue.poll(); }
    @Benchmark public void asserting() { assert x > 0; }
    @Benchmark public int burning() { return request(); }

    @Benchmark public void dropped() { cube(x); }
    @Benchmark public double folded() { return cube(3); }

    @Benchmark
    public void droppedSum() {
        int sum = 0;
        for (int number : numbers) sum += number;
    }
}
