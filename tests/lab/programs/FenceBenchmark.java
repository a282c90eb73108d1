package lab;

import org.openjdk.jmh.annotations.Benchmark;

/** A loop whose time goes into the fences after stores to a volatile field. */
public class FenceBenchmark {
    static final class Segment {
        volatile int count = 0;
    }

    static boolean[] used = {true, false, false, true, true, false, true, false};

    @Benchmark
    public Object construct() {
        Segment[] segments = new Segment[used.length];
        for (int i = 0; i < segments.length; i++) {
            Segment segment = new Segment();
            // JMH draws only jumps between samples, and there are always some after a fence.
            if (used[i]) segment.count = i;
            segment.count++;
            segments[i] = segment;
        }
        return segments;
    }
}
