/** Loops whose verdicts follow from how they are written and from the JVM's flags. */
public class Kernels {
    static final int SIZE = 1024;
    static volatile int published;
    static int[] kept;

    static void addInts(int[] a, int[] b, int[] c) {
        for (int i = 0; i < a.length; i++) {
            c[i] = a[i] + b[i];
        }
    }

    static void addLongs(long[] a, long[] b) {
        for (int i = 0; i < a.length; i++) {
            a[i] += b[i];
        }
    }

    static void addBytes(byte[] a, byte[] b) {
        for (int i = 0; i < a.length; i++) {
            a[i] += b[i];
        }
    }

    static void multiplyFloats(float[] a, float[] b) {
        for (int i = 0; i < a.length; i++) {
            a[i] = a[i] * b[i];
        }
    }

    static void scaleDoubles(double[] a, double factor) {
        for (int i = 0; i < a.length; i++) {
            a[i] *= factor;
        }
    }

    static void xorInts(int[] a, int mask) {
        for (int i = 0; i < a.length; i++) {
            a[i] ^= mask;
        }
    }

    static void copyInts(int[] from, int[] to) {
        for (int i = 0; i < from.length; i++) {
            to[i] = from[i];
        }
    }

    static int gather(int[] values, int[] index) {
        int sum = 0;
        for (int i = 0; i < index.length; i++) {
            sum += values[index[i]];
        }
        return sum;
    }

    static void scatter(int[] counts, int[] index) {
        for (int i = 0; i < index.length; i++) {
            counts[index[i]]++;
        }
    }

    static int chase(int[] next, int steps) {
        int at = 0;
        while (steps-- > 0) {
            at = next[at];
        }
        return at;
    }

    /** Its check fails often, so it is compiled to throw. */
    static int overrun(int[] values, int[] index) {
        int sum = 0;
        for (int i = 0; i < index.length; i++) {
            try {
                sum += values[index[i] + 1];
            } catch (ArrayIndexOutOfBoundsException e) {
                sum--;
            }
        }
        return sum;
    }

    static int hash(int[] a) {
        int hash = 0;
        for (int i = 0; i < a.length; i++) {
            hash = (hash ^ a[i]) * 31 + (hash >>> 7);
        }
        return hash;
    }

    /** Scalar, though x86 does abs, negation and max with packed instructions. */
    static double recurrence(double[] a) {
        double x = 1;
        for (int i = 0; i < a.length; i++) {
            x = Math.max(-Math.abs(x * 0.5 - a[i]), -1e9) + 1;
        }
        return x;
    }

    /** Scalar, though AArch64 counts bits in a vector register. */
    static int countBits(int x, int rounds) {
        for (int i = 0; i < rounds; i++) {
            x = x * 31 + Integer.bitCount(x);
        }
        return x;
    }

    static void addRows(int[][] rows, int[] total) {
        for (int[] row : rows) {
            for (int i = 0; i < total.length; i++) {
                total[i] += row[i];
            }
        }
    }

    static int twoLoops(int[] a, int[] b, int[] index) {
        for (int i = 0; i < a.length; i++) {
            a[i] += b[i];
        }
        return gather(a, index);
    }

    static int dispatch(int[] codes) {
        int x = 1;
        for (int i = 0; i < codes.length; i++) {
            switch (codes[i] % 20) {
                case 0: x += 3; break;
                case 1: x *= 5; break;
                case 2: x ^= 77; break;
                case 3: x -= 9; break;
                case 4: x <<= 1; break;
                case 5: x >>= 2; break;
                case 6: x |= 64; break;
                case 7: x &= 0xffff; break;
                case 8: x = -x; break;
                case 9: x = ~x; break;
                case 10: x += i; break;
                case 11: x -= i; break;
                case 12: x *= i; break;
                case 13: x ^= i; break;
                case 14: x += 14; break;
                case 15: x *= 15; break;
                case 16: x ^= 16; break;
                case 17: x -= 17; break;
                case 18: x += codes[x & 255]; break;
                default: x++;
            }
        }
        return x;
    }

    static int calling(int[] a) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) {
            sum += Helper.outOfLine(a[i]);
        }
        return sum;
    }

    static void storeReferences(Object[] a, Object value) {
        for (int i = 0; i < a.length; i++) {
            a[i] = value;
        }
    }

    static void publish(int[] a) {
        for (int i = 0; i < a.length; i++) {
            published = a[i];
        }
    }

    static void allocate(long[][] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] = new long[8];
        }
    }

    /** Scalar, though the JIT compares the strings and zeroes the array with vectors. */
    static int countEqual(String[] words, String wanted) {
        int count = 0;
        for (int i = 0; i < words.length; i++) {
            if (words[i].equals(wanted)) count++;
            kept = new int[i + 20];
        }
        return count;
    }

    static class Helper {
        static int outOfLine(int x) {
            return x * 7;
        }
    }

    public static void main(String[] arguments) {
        int[] a = new int[SIZE], b = new int[SIZE], c = new int[SIZE], index = new int[SIZE];
        long[] longs = new long[SIZE], moreLongs = new long[SIZE];
        byte[] bytes = new byte[4 * SIZE], moreBytes = new byte[4 * SIZE];
        float[] floats = new float[SIZE], moreFloats = new float[SIZE];
        double[] doubles = new double[SIZE];
        int[][] rows = {a, b, a, b};
        Object[] objects = new Object[64];
        long[][] arrays = new long[64][];
        String[] words = new String[16];
        java.util.Arrays.fill(words, new String(new char[80]));
        String wanted = new String(new char[80]);
        for (int i = 0; i < SIZE; i++) {
            index[i] = (i * 37 + 1) % SIZE;
        }
        for (int round = 0; round < 6000; round++) {
            addInts(a, b, c);
            addLongs(longs, moreLongs);
            addBytes(bytes, moreBytes);
            multiplyFloats(floats, moreFloats);
            scaleDoubles(doubles, 1.5);
            xorInts(a, round);
            copyInts(a, b);
            gather(a, index);
            scatter(c, index);
            chase(index, SIZE);
            overrun(a, index);
            hash(a);
            recurrence(doubles);
            countBits(round, SIZE);
            addRows(rows, c);
            twoLoops(a, b, index);
            dispatch(index);
            calling(a);
            storeReferences(objects, rows);
            publish(a);
            allocate(arrays);
            countEqual(words, wanted);
        }
    }
}
