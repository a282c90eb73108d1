import java.io.IOException;

/** Works in one thread, and answers each byte of its input with the time and the work so far. */
public class Metered {
    static volatile long rounds, sink;

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Thread worker = new Thread(() -> {
            for (; ; rounds++) sink = Split.heavy(sink, 2000);
        });
        worker.setDaemon(true);
        worker.start();
        Thread.sleep(1000);
        System.out.println("ready");
        while (System.in.read() >= 0) System.out.println(System.nanoTime() + " " + rounds);
    }
}
