import java.util.concurrent.locks.LockSupport;

/**
 * Work with a known split: the same loop, three times as long in one place as in another.
 * Its argument is `methods` or `loops`.
 */
public class Split {
    static final int ROUNDS = 20_000;
    static volatile long sink;

    static long heavy(long x, int rounds) {
        for (int i = 0; i < rounds; i++) x = x / 7 * 13 + i;
        return x;
    }

    static long light(long x, int rounds) {
        for (int i = 0; i < rounds; i++) x = x / 7 * 13 + i;
        return x;
    }

    static long both(long x, int rounds) {
        return light(heavy(x, 3 * rounds), rounds);
    }

    static void work(boolean inlined) {
        for (int i = 0; i < 30_000; i++) sink = inlined ? both(i, 50) : light(heavy(i, 150), 50);
        System.out.println("ready");
        while (true) {
            // An even beat could keep step with a sampler's timer.
            int rounds = ROUNDS + (int) (sink & 0x3fff);
            sink = inlined ? both(sink, rounds) : light(heavy(sink, 3 * rounds), rounds);
        }
    }

    static void idle(int threads) {
        while (threads-- > 0) {
            Thread thread = new Thread(() -> {
                while (true) LockSupport.parkNanos(100_000_000);
            });
            thread.setDaemon(true);
            thread.start();
        }
    }

    public static void main(String[] arguments) {
        work(arguments[0].equals("loops"));
    }
}
