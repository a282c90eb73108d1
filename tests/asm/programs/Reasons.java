/** Methods that are slow for a reason that is easy to misname. It compiles for JDK 8. */
public class Reasons {
    interface Reads {}
    interface Writes {}
    static class Disk implements Reads, Writes {}
    static class Tape implements Reads, Writes {}
    static class Pipe implements Reads, Writes {}

    static class Link {
        Link next;
        int hash;
    }

    static class Table {
        static long last;

        static {
            long x = 1;
            for (int i = 0; i < 300_000; i++) x = step(x);
            last = x;
        }

        static long step(long x) { return x * 31 + 7; }
    }

    static void unpack(byte[] in, int[] out) {
        for (int i = 0; i < in.length; i++) out[i] = in[i] & 0xff;
    }

    static double wrap(double[] angles) {
        double sum = 0;
        for (double angle : angles) sum += angle % 360.0;
        return sum;
    }

    static float byHand(float[] a, float[] b) {
        float even = 0, odd = 0;
        for (int i = 0; i < a.length - 1; i += 2) {
            even += a[i] * b[i];
            odd += a[i + 1] * b[i + 1];
        }
        return even + odd;
    }

    static int roles(Object[] all) {
        int count = 0;
        for (Object each : all) {
            if (each instanceof Reads) count++;
            if (each instanceof Writes) count += 2;
        }
        return count;
    }

    static int chain(Link link) {
        int sum = 0;
        for (; link != null; link = link.next) sum += link.hash;
        return sum;
    }

    static int outOfLine(int x) { return -x; }

    static void seldom(int[] a) {
        for (int i = 0; i < a.length; i++) a[i] = i == 77 ? outOfLine(a[i]) : a[i] + 1;
    }

    static int saturate(int a, int b) {
        try {
            return Math.addExact(a, b);
        } catch (ArithmeticException e) {
            return Integer.MAX_VALUE;
        }
    }

    /** Named as the loop that JMH generates is. */
    static void work_avgt_jmhStub(int[] a) {
        for (int i = 0; i < a.length; i++) a[i] = outOfLine(a[i]);
    }

    boolean ready;

    void await() {
        while (!ready) {}
    }

    public static void main(String[] args) throws Exception {
        Object[] all = new Object[99];
        Link first = null;
        for (int i = 0; i < all.length; i++) {
            all[i] = i % 3 == 0 ? new Disk() : i % 3 == 1 ? new Tape() : new Pipe();
            Link link = new Link();
            link.next = first;
            first = link;
        }
        int[] ints = new int[500];
        for (int i = 0; i < 3000; i++) {
            unpack(new byte[500], ints); wrap(new double[100]); roles(all); chain(first);
            byHand(new float[500], new float[500]); seldom(ints); work_avgt_jmhStub(ints);
        }
        for (int i = 0; i < 30_000; i++) saturate(i % 4 == 0 ? Integer.MAX_VALUE : i, 5);
        ints[0] = (int) Table.last;

        Thread waiter = new Thread(new Reasons()::await);
        waiter.setDaemon(true);
        waiter.start();
        java.lang.management.ThreadMXBean clock = java.lang.management.ManagementFactory.getThreadMXBean();
        while (clock.getThreadCpuTime(waiter.getId()) < 300_000_000) Thread.sleep(20);
    }
}
