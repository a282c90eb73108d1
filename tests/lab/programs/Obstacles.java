/** Pairs of loops: one that C2 leaves scalar, and its twin `...Cured` with that one thing mended. */
public class Obstacles {
    static final int SIZE = 512;
    static volatile int published, limit = SIZE;
    static Object kept;

    static class Cell {
        int value;
    }

    static int outOfLine(int x) { return x + 7; }
    static int inLine(int x) { return x + 7; }

    static void gather(int[] a, int[] b, int[] index) { for (int i = 0; i < a.length; i++) a[i] = b[index[i]] + 1; }
    static void gatherCured(int[] a, int[] b) { for (int i = 0; i < a.length; i++) a[i] = b[i] + 1; }

    static void scatter(int[] a, int[] b, int[] index) { for (int i = 0; i < b.length; i++) a[index[i]] ^= b[i]; }
    static void scatterCured(int[] a, int[] b) { for (int i = 0; i < b.length; i++) a[i] ^= b[i]; }

    static void table(byte[] a, byte[] table) { for (int i = 0; i < a.length; i++) a[i] = table[a[i] & 255]; }
    static void tableCured(byte[] a) { for (int i = 0; i < a.length; i++) a[i] ^= 32; }

    static void fields(int[] a, Cell[] cells) { for (int i = 0; i < a.length; i++) a[i] += cells[i].value; }
    static void fieldsCured(int[] a, int[] values) { for (int i = 0; i < a.length; i++) a[i] += values[i]; }

    static void column(int[] a, int[][] rows) { for (int i = 0; i < a.length; i++) a[i] += rows[i][1]; }
    static void columnCured(int[] a, int[][] columns) { int[] b = columns[1]; for (int i = 0; i < a.length; i++) a[i] += b[i]; }

    static void prefixSum(int[] a) { for (int i = 1; i < a.length; i++) a[i] += a[i - 1]; }
    static void prefixSumCured(int[] a, int[] before) { for (int i = 1; i < a.length; i++) a[i] += before[i]; }

    static void runningTotal(int[] a, int[] b) { int x = 0; for (int i = 0; i < a.length; i++) a[i] = x += b[i]; }
    static void runningTotalCured(int[] a, int[] b, int x) { for (int i = 0; i < a.length; i++) a[i] = x + b[i]; }

    static int hash(int[] a) { int x = 0; for (int i = 0; i < a.length; i++) x = 31 * x + a[i]; return x; }
    static void hashCured(int[] a, int[] x) { for (int i = 0; i < a.length; i++) x[i] = 31 * x[i] + a[i]; }

    static float filter(float[] a) { float x = 0; for (int i = 0; i < a.length; i++) x = x * 0.5f + a[i]; return x; }
    static void filterCured(float[] a, float[] x) { for (int i = 0; i < a.length; i++) x[i] = x[i] * 0.5f + a[i]; }

    static void call(int[] a) { for (int i = 0; i < a.length; i++) a[i] = outOfLine(a[i]); }
    static void callCured(int[] a) { for (int i = 0; i < a.length; i++) a[i] = inLine(a[i]); }

    static void stub(double[] a) { for (int i = 0; i < a.length; i++) a[i] %= 3; }
    static void stubCured(double[] a) { for (int i = 0; i < a.length; i++) a[i] /= 3; }

    static void condition(int[] a, int[] b) { for (int i = 0; i < a.length; i++) if (b[i] < 0) a[i] += b[i]; }
    static void conditionCured(int[] a, int[] b) { for (int i = 0; i < a.length; i++) a[i] += b[i] & b[i] >> 31; }

    static void sentinel(int[] a, int[] b) { for (int i = 0; i < a.length; i++) { if (b[i] == 475) break; a[i] += b[i]; } }
    static void sentinelCured(int[] a, int[] b, int end) { for (int i = 0; i < end; i++) a[i] += b[i]; }

    static void validate(int[] a, int[] b) { for (int i = 0; i < a.length; i++) { if (b[i] < 0) throw new Error(); a[i] -= b[i]; } }
    static void validateCured(int[] a, int[] b) { for (int i = 0; i < a.length; i++) a[i] -= b[i]; }

    static void ring(int[] a, int[] b, int mask) { for (int i = 0; i < a.length; i++) a[i] += b[i & mask]; }
    static void ringCured(int[] a, int[] b) { for (int i = 0; i < a.length; i++) a[i] += b[i]; }

    static void everyOther(long[] a) { for (int i = 0; i < a.length; i += 2) a[i] += 3; }
    static void everyOtherCured(long[] a) { for (int i = 0; i < a.length; i++) a[i] += 3; }

    static void reverse(int[] a, int[] b) { for (int i = 0; i < a.length; i++) a[i] = b[a.length - 1 - i] + 1; }
    static void reverseCured(int[] a, int[] b) { for (int i = 0; i < a.length; i++) a[i] = b[i] + 1; }

    static void width(int[] a, int[] b, int width) { for (int i = 0; i < a.length; i++) a[i] += b[i * width]; }
    static void widthCured(int[] a, int[] b) { for (int i = 0; i < a.length; i++) a[i] += b[i]; }

    static void divide(int[] a, int by) { for (int i = 0; i < a.length; i++) a[i] /= by; }
    static void divideCured(int[] a, int shift) { for (int i = 0; i < a.length; i++) a[i] >>= shift; }

    static void remainder(long[] a, long by) { for (int i = 0; i < a.length; i++) a[i] %= by; }
    static void remainderCured(long[] a, long mask) { for (int i = 0; i < a.length; i++) a[i] &= mask; }

    static void publish(int[] a) { for (int i = 0; i < a.length; i++) published = a[i] += 5; }
    static void publishCured(int[] a) { for (int i = 0; i < a.length; i++) a[i] += 5; published = a[0]; }

    static void lock(int[] a) { for (int i = 0; i < a.length; i++) synchronized (a) { a[i] += 5; } }
    static void lockCured(int[] a) { synchronized (a) { for (int i = 0; i < a.length; i++) a[i] += 5; } }

    static void allocate(int[] a) { for (int i = 0; i < a.length; i++) { kept = new Cell(); a[i] += 5; } }
    static void allocateCured(int[] a) { kept = new Cell(); for (int i = 0; i < a.length; i++) a[i] += 5; }

    static void variableStep(int[] a, int step) { for (int i = 0; i < a.length; i += step) a[i] += 5; }
    static void variableStepCured(int[] a) { for (int i = 0; i < a.length; i++) a[i] += 5; }

    static void movingLimit(int[] a) { for (int i = 0; i < limit; i++) a[i] += 5; }
    static void movingLimitCured(int[] a) { for (int i = 0, end = limit; i < end; i++) a[i] += 5; }

    static void longCounter(int[] a, long end) { for (long i = 0; i < end; i++) a[(int) i] += 5; }
    static void longCounterCured(int[] a, int end) { for (int i = 0; i < end; i++) a[i] += 5; }

    static void offsets(int[] a, int[] b, int to, int from) { for (int i = 0; i < a.length - 8; i++) a[to + i] = b[from + i] + 1; }
    static void offsetsCured(int[] a, int[] b) { for (int i = 0; i < a.length - 8; i++) a[i] = b[i] + 1; }

    static void shifted(float[] a, float[] b) { for (int i = 1; i < a.length; i++) a[i] = b[i - 1] * 2; }
    static void shiftedCured(float[] a, float[] b) { for (int i = 1; i < a.length; i++) a[i] = b[i] * 2; }

    static void widen(long[] a, int[] b) { for (int i = 0; i < a.length; i++) a[i] += b[i]; }
    static void widenCured(long[] a, long[] b) { for (int i = 0; i < a.length; i++) a[i] += b[i]; }

    static void brief(int[] a) { for (int i = 0; i < a.length; i++) a[i] += 5; }
    static void briefCured(int[] a) { for (int i = 0; i < a.length; i++) a[i] += 5; }

    static double total(double[] a) { double x = 0; for (int i = 0; i < a.length; i++) x += a[i]; return x; }
    static void totalCured(double[] a, double[] x) { for (int i = 0; i < a.length; i++) x[i] += a[i]; }

    static int mix(int x) { return (x + 5 | 8) * 37 & 0xfffff; }
    static int mixFour(int x) { return mix(mix(mix(mix(x)))); }
    static void large(int[] a) { for (int i = 0; i < a.length; i++) a[i] = mixFour(mixFour(mixFour(mixFour(a[i])))); }
    static void largeCured(int[] a) { for (int i = 0; i < a.length; i++) a[i] = mix(a[i]); }

    public static void main(String[] arguments) {
        int[] a = new int[SIZE], b = new int[SIZE], index = new int[SIZE], signs = new int[SIZE], two = new int[2];
        long[] longs = new long[SIZE];
        byte[] bytes = new byte[4 * SIZE];
        float[] floats = new float[SIZE], moreFloats = new float[SIZE];
        double[] doubles = new double[SIZE], totals = new double[SIZE];
        Cell[] cells = new Cell[SIZE];
        int[][] rows = new int[SIZE][];
        for (int i = 0; i < SIZE; i++) {
            index[i] = i * 37 % SIZE;
            signs[i] = i % 3 - 1;
            cells[i] = new Cell();
            rows[i] = b;
        }
        for (int round = 0; round < 1500; round++) {
            gather(a, b, index); gatherCured(a, b);
            scatter(a, b, index); scatterCured(a, b);
            table(bytes, bytes); tableCured(bytes);
            fields(a, cells); fieldsCured(a, b);
            column(a, rows); columnCured(a, rows);
            prefixSum(a); prefixSumCured(a, b);
            runningTotal(a, b); runningTotalCured(a, b, round);
            hash(a); hashCured(b, a);
            filter(floats); filterCured(floats, moreFloats);
            call(a); callCured(a);
            stub(doubles); stubCured(doubles);
            condition(a, signs); conditionCured(a, signs);
            sentinel(a, index); sentinelCured(a, index, SIZE - 1);
            validate(a, b); validateCured(a, b);
            ring(a, b, 63); ringCured(a, b);
            everyOther(longs); everyOtherCured(longs);
            reverse(a, b); reverseCured(a, b);
            width(a, b, 1); widthCured(a, b);
            divide(a, 4); divideCured(a, 2);
            remainder(longs, 8); remainderCured(longs, 7);
            publish(a); publishCured(a);
            lock(a); lockCured(a);
            allocate(a); allocateCured(a);
            variableStep(a, 1); variableStepCured(a);
            movingLimit(a); movingLimitCured(a);
            longCounter(a, SIZE); longCounterCured(a, SIZE);
            offsets(a, b, 1, 2); offsetsCured(a, b);
            shifted(floats, moreFloats); shiftedCured(floats, moreFloats);
            widen(longs, a); widenCured(longs, longs);
            for (int i = 0; i < 20; i++) brief(two);
            briefCured(a);
            total(doubles); totalCured(doubles, totals);
            large(a); largeCured(a);
        }
    }
}
