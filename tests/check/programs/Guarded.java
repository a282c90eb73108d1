import java.util.function.IntUnaryOperator;

/** Public methods that hold no loop. The tests keep the methods called `kernel` from being inlined. */
public class Guarded {
    static final IntUnaryOperator[] SHAPES = {x -> x + 1, x -> x * 3, x -> x ^ 5, x -> -x};
    static Object kept;

    static void add(int[] a, int[] b) { kernel(a, b); }

    static void add(int[] a, int[] b, int[] index) { kernel(a, b, index); }

    static void kernel(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) a[i] += b[i];
    }

    static void kernel(int[] a, int[] b, int[] index) {
        for (int i = 0; i < a.length; i++) a[i] += b[index[i]];
        kept = new int[1];
    }

    static void withTail(int[] a, int[] b) {
        int bound = a.length & -64;
        for (int i = 0; i < bound; i++) a[i] += b[i];
        for (int i = bound; i < a.length; i++) a[i] += b[i] / (a[i] | 1);
    }

    static int shaped(int x) { return SHAPES[x & 3].applyAsInt(x); }

    static int parsed(String text) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException e) {
            return 0;
        }
    }

    static void cold(int[] a) { for (int i = 0; i < a.length; i++) a[i]++; }

    static void cold(long[] a) { a[0]++; }

    public static void main(String[] args) throws Exception {
        int[] a = new int[300], b = new int[300], index = new int[300];
        for (int i = 0; i < 30_000; i++) {
            add(a, b);
            add(a, b, index);
            withTail(a, b);
            cold(a);
            a[0] = shaped(i) + parsed(i % 2 == 0 ? "x" : "1");
        }
        System.out.println("warm");
        System.in.read();
    }
}
