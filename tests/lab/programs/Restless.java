/**
 * Does all its work in threads that live for a moment, and says so as it goes. They store through
 * null, which compiled code finds out by a SIGSEGV, and keep the collector busy.
 */
public class Restless {
    static volatile Object sink;
    static volatile long[] cell;

    static long work(long x) {
        for (int i = 0; i < 5000; i++) x = x * x + i;
        return x;
    }

    static void round() {
        for (int i = 0; i < 2000; i++) {
            cell = i % 500 == 499 ? null : new long[300];
            try {
                cell[0] = work(i);
            } catch (NullPointerException expected) {
                sink = expected;
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int round = 0; ; round++) {
            Thread thread = new Thread(Restless::round);
            thread.start();
            thread.join();
            System.gc();
            System.out.println(round == 5 ? "ready" : round);
        }
    }
}
