package lab;

import java.util.ArrayDeque;
import org.openjdk.jmh.annotations.*;

/** All take about a nanosecond, but only some have lost their work. */
@State(Scope.Thread)
public class TinyBenchmark {
    double x = 7;
    int[] numbers = new int[100_000];
    ArrayDeque<String> queue = new ArrayDeque<>();

    double x() { return x; }
    static double cube(double side) { return side * side * side; }

    @Benchmark public void empty() {}
    @Benchmark public double getter() { return x(); }
    @Benchmark public void poll() { queue.poll(); }

    @Benchmark public void dropped() { cube(x); }
    @Benchmark public double folded() { return cube(3); }

    @Benchmark
    public void droppedSum() {
        int sum = 0;
        for (int number : numbers) sum += number;
    }
}
