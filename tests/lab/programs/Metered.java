import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * Does a fixed piece of work for each line of its input, under some forty frames, and prints the
 * nanoseconds that it took. The line `threads` spreads the work over threads of half a millisecond
 * or so. Any other text is a command for async-profiler, which must then be on the class path.
 */
public class Metered {
    static final int PIECES = 100;
    static volatile long sink;

    static long compute() {
        long x = sink;
        for (int i = 0; i < 500_000; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    static long under(int frames) { return frames == 0 ? compute() : under(frames - 1) + frames; }

    static void work(boolean inThreads) throws InterruptedException {
        Runnable piece = () -> sink = under(40);
        for (int i = 0; i < PIECES; i++) {
            if (inThreads) {
                Thread thread = new Thread(piece);
                thread.start();
                thread.join();
            } else {
                piece.run();
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 10; i++) work(i % 2 == 0);
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            long start = System.nanoTime();
            if (line.isEmpty() || line.equals("threads")) {
                work(!line.isEmpty());
            } else {
                Class<?> peer = Class.forName("one.profiler.AsyncProfiler");
                Object instance = peer.getMethod("getInstance").invoke(null);
                peer.getMethod("execute", String.class).invoke(instance, line);
            }
            System.out.println(System.nanoTime() - start);
        }
    }
}
