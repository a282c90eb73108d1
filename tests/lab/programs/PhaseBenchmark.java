package lab;

import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** It runs another method in each phase and for each parameter, so a stray sample shows. */
@State(Scope.Thread)
public class PhaseBenchmark {
    @Param({"left", "right"})
    String side;
    boolean isWarmUp;
    long value = 1;

    @Setup(Level.Iteration)
    public void setUp(IterationParams iteration) {
        isWarmUp = iteration.getType() == IterationType.WARMUP;
        for (int i = 0; i < 500; i++) work();
    }

    @Benchmark
    public Object run() {
        return isWarmUp ? warm() : side.equals("left") ? left() : right();
    }

    Object warm() { return work(); }
    Object left() { return work(); }
    Object right() { work(); return new byte[4096]; }

    Object work() {
        long x = value;
        for (int i = 0; i < 50_000; i++) x = x * x + i;
        value = x;
        return this;
    }
}
