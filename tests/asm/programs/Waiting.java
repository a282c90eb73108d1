import java.lang.management.ManagementFactory;

/** Warms up, says its pid, and waits. -Dhook is how many milliseconds its shutdown hook takes. */
public class Waiting {
    static void add(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) a[i] += b[i];
    }

    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                System.out.println("hook began");
                Thread.sleep(Long.getLong("hook", 0));
                System.out.println("hook done");
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }));
        int[] a = new int[1024], b = new int[1024];
        for (int i = 0; i < 20_000; i++) add(a, b);
        System.out.println("pid " + ManagementFactory.getRuntimeMXBean().getName().split("@")[0]);
        Thread.sleep(300_000);
    }
}
