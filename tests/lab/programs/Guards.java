import java.util.function.IntUnaryOperator;

/** One loop in each method, for a compiler that leaves its code whenever a guard fails. */
public class Guards {
    static final class Point {
        final int x, y;

        Point(int x, int y) {
            this.x = x;
            this.y = y;
        }
    }

    static final IntUnaryOperator[] STEPS = {
        x -> x + 1, x -> x + 2, x -> x + 3, x -> x + 4, x -> x + 5, x -> x + 6,
        x -> x ^ 1, x -> x ^ 2, x -> x ^ 3, x -> x ^ 4, x -> x ^ 5, x -> x ^ 6,
    };

    static void add(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) a[i] += b[i];
    }

    static int gather(int[] values, int[] index) {
        int sum = 0;
        for (int i = 0; i < index.length; i++) sum += values[index[i]];
        return sum;
    }

    static void allocate(Object[] out) {
        for (int i = 0; i < out.length; i++) out[i] = new Point(i, i);
    }

    static int noEscape(int n) {
        int sum = 0;
        for (int i = 0; i < n; i++) sum += new Point(i, sum).x;
        return sum;
    }

    static long collatz(long n) {
        long steps = 1;
        for (; n != 1; steps++) n = (n & 1) == 0 ? n >> 1 : 3 * n + 1;
        return steps;
    }

    static int megamorphic(int x) {
        for (IntUnaryOperator step : STEPS) x = step.applyAsInt(x);
        return x;
    }

    public static void main(String[] arguments) {
        int[] a = new int[256], b = new int[256];
        Object[] out = new Object[64];
        for (int i = 0; i < 20_000; i++) {
            add(a, b);
            gather(a, b);
            allocate(out);
            noEscape(64);
            collatz(27);
            megamorphic(i);
        }
    }
}
