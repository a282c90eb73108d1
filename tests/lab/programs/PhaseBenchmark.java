package lab;

import static org.openjdk.jmh.annotations.CompilerControl.Mode.DONT_INLINE;

import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** It runs another method in each phase and for each parameter, so misplaced samples show. */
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

    // Inlined side by side, one of these could get a sample of another's instruction.
    @CompilerControl(DONT_INLINE) Object warm() { return work(); }
    @CompilerControl(DONT_INLINE) Object left() { return work(); }
    @CompilerControl(DONT_INLINE) Object right() { work(); return new byte[4096]; }

    Object work() {
        long x = value;
        for (int i = 0; i < 50_000; i++) x = x * x + i;
        value = x;
        return this;
    }
}
