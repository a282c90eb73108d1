import java.util.Arrays;

/** Code that is full of vector instructions or stubs, and mostly has no vector loop. */
public class Lookalikes {
    record Point(int x, int y) {}

    static double abs(double[] a) { double t = 1; for (int i = 0; i < a.length; i++) t = Math.abs(t * 0.5 - a[i]); return t; }
    static float max(float[] a) { float t = 1; for (int i = 0; i < a.length; i++) t = Math.max(t * 0.5f, a[i]); return t; }
    static double sign(double[] a) { double t = 1; for (int i = 0; i < a.length; i++) t = Math.copySign(t + 1, a[i]) + Math.signum(-t); return t; }
    static double floor(double[] a) { double t = 1; for (int i = 0; i < a.length; i++) t = Math.floor(t * 0.5 + a[i]) + (int) t; return t; }
    static void clones(int[][] a) { for (int i = 0; i < a.length; i++) a[i] = a[i].clone(); }
    static void shortCopies(byte[] a, byte[] b, int n) { for (int i = 0; i < a.length - 32; i += 32) System.arraycopy(a, i, b, i, n); }
    static int mismatches(byte[][] a, byte[] key) { int t = 0; for (int i = 0; i < a.length; i++) t += Arrays.mismatch(a[i], key); return t; }
    static int hashes(byte[][] a) { int t = 0; for (int i = 0; i < a.length; i++) t += Arrays.hashCode(a[i]); return t; }
    static int searches(String[] a) { int t = 0; for (int i = 0; i < a.length; i++) t += a[i].indexOf("needle") + a[i].indexOf('!') + a[i].compareTo(a[0]); return t; }

    /** The products are packed, but the sum must take them in order. */
    static double dot(double[] a, double[] b) { double t = 0; for (int i = 0; i < a.length; i++) t += a[i] * b[i]; return t; }

    /** Before JDK 22, escape analysis gives up where two objects meet. */
    static int merge(int a, boolean first) { Point p = first ? new Point(a, 1) : new Point(2, a); return p.x() + p.y(); }
    static int mismatch(byte[] a, byte[] b) { return Arrays.mismatch(a, b); }
    static void copy(int[] a, int[] b) { System.arraycopy(a, 0, b, 0, a.length); }

    public static void main(String[] arguments) {
        double[] doubles = new double[256], many = new double[1024];
        float[] floats = new float[256];
        int[][] rows = new int[32][4];
        byte[] a = new byte[1024], b = new byte[1024];
        byte[][] keys = new byte[32][16];
        int[] from = new int[999], to = new int[999];
        String[] words = new String[32];
        Arrays.setAll(words, i -> "haystack".repeat(5) + i);
        for (int round = 0; round < 8000; round++) {
            abs(doubles); max(floats); sign(doubles); floor(doubles); dot(many, many);
            clones(rows); shortCopies(a, b, 8 + (round & 7)); mismatches(keys, keys[0].clone());
            hashes(keys); searches(words);
            merge(round, round % 2 == 0); mismatch(a, b); copy(from, to);
        }
    }
}
