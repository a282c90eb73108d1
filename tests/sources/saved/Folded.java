/** Each way in which C2 folds a run-time value into code, and two methods that have none. */
public class Folded {
    record Account(long number) {}

    static final String KEY = System.getenv("API_KEY");
    static final long NUMBER = Long.getLong("number");
    static final int SMALL = (int) (NUMBER % 1_000_000);
    static final int OFFSET = SMALL % 1000;
    static final double RATE = NUMBER;
    static final Account ACCOUNT = new Account(NUMBER);
    static int counter;

    static class Tables {
        static final int[] DIGITS = {3, 1, 4, 1, 5, 9, 2, 6};
    }

    static long number() { return NUMBER; }

    static int key(String given) {
        int difference = 0;
        for (int i = 0; i < KEY.length(); i++) difference |= KEY.charAt(i) ^ given.charAt(i);
        return difference;
    }

    static long getter(long x) { return x ^ number(); }
    static long trusted(long x) { return x ^ ACCOUNT.number(); }
    static double table(double x) { return x * RATE; }
    static int divided(int x) { return x / SMALL; }
    static int displaced(int[] a) { return a[OFFSET]; }
    static int mixed(int x) { return (x ^ SMALL) * 1000003; }

    static void vector(int[] a) {
        for (int i = 0; i < a.length; i++) a[i] ^= SMALL;
    }

    static int strided(int[] a) {
        int sum = 0;
        for (int i = 0; i < a.length; i += OFFSET) sum += a[i];
        return sum;
    }

    static int plain(int x) { return x * 1000003 + counter + Tables.DIGITS[x & 7]; }

    static void plainLoop(int[] a) {
        for (int i = 0; i < a.length; i++) a[i] += 77777;
    }

    public static void main(String[] args) throws Exception {
        String wrong = "x".repeat(KEY.length());
        int[] a = new int[2000];
        for (int i = 0; i < 8000; i++) {
            key(wrong); getter(i); trusted(i); table(i); divided(i); displaced(a); mixed(i);
            vector(a); strided(a); plain(i); plainLoop(a);
        }
        System.out.println("warm");
        if (args.length > 0) System.in.read();
    }
}
