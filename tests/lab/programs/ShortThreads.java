import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A thread for each request of about a millisecond, beside one that lives on. For each byte of
 * input, it prints the CPU time of both kinds so far.
 */
public class ShortThreads {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static final AtomicLong IN_REQUESTS = new AtomicLong(), IN_BACKGROUND = new AtomicLong();
    static volatile long sink;

    static long request(int n) { long x = n; for (int i = 0; i < n; i++) x = x * 31 + (x >>> 7); return x; }
    static long background(int n) { long x = n; for (int i = 0; i < n; i++) x = x * 33 + (x >>> 5); return x; }

    static void timed(AtomicLong total, Runnable work) {
        long start = CLOCK.getCurrentThreadCpuTime();
        work.run();
        total.addAndGet(CLOCK.getCurrentThreadCpuTime() - start);
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 20_000; i++) sink = request(1000) + background(1000);
        System.out.println("ready");
        while (true) {
            for (int i = 0; i < 10; i++) {
                Thread thread = new Thread(() -> timed(IN_REQUESTS, () -> sink = request(700_000)));
                thread.start();
                thread.join();
            }
            timed(IN_BACKGROUND, () -> sink = background(3_000_000));
            if (System.in.available() > 0 && System.in.read() > 0) {
                System.out.println(IN_REQUESTS + " " + IN_BACKGROUND);
            }
        }
    }
}
