import java.util.Arrays;
import java.util.stream.IntStream;

/** Loops whose machine code is easily misread. */
public class Shapes {
    static final int SIZE = 400;

    static class Cell {
        long value;
    }

    static void whileLoop(int[] a, int[] b) {
        int i = 0;
        while (i < a.length) {
            a[i] += b[i];
            i++;
        }
    }

    static void doLoop(int[] a, int[] b) {
        int i = 0;
        do {
            a[i] ^= b[i];
        } while (++i < a.length);
    }

    static void forEach(int[] a) {
        IntStream.range(0, a.length).forEach(i -> a[i] += 2);
    }

    static int stream(int[] a) {
        return Arrays.stream(a).map(x -> x * 3).sum();
    }

    /** -XX:+OptimizeFill makes it a call. */
    static void fill(int[] a) {
        for (int i = 0; i < a.length; i++) a[i] = 7;
    }

    /** C1 moves the allocation pointer by a constant too. */
    static void box(Object[] a) {
        for (int i = 0; i < a.length; i++) a[i] = new Cell();
    }

    /** The exception's class is never loaded, so C1 leaves a place to patch. */
    static int unresolved(int[] a) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) {
            if (a[i] == -1) sum += new java.util.zip.ZipException().hashCode();
            sum += i;
        }
        return sum;
    }

    static long load(Cell[] cells) {
        long sum = 0;
        for (int i = 0; i < cells.length; i++) sum += cells[i].value;
        return sum;
    }

    static void lock(Cell cell, int rounds) {
        for (int i = 0; i < rounds; i++) {
            synchronized (cell) {
                cell.value++;
            }
        }
    }

    static int instances(Object[] a) {
        int count = 0;
        for (Object each : a) {
            if (each instanceof Comparable) count++;
        }
        return count;
    }

    static void clones(int[][] a, int[] original) {
        for (int i = 0; i < a.length; i++) a[i] = original.clone();
    }

    /** The test for a digit is an unsigned comparison, as the range check that fails is. */
    static int digits(char[] text, int[] values, int[] index) {
        int sum = 0;
        for (int i = 0; i < text.length; i++) {
            char c = text[i];
            if (c >= '0' && c <= '9') sum += c;
            else sum ^= values[i];
            try {
                sum += values[index[i]];
            } catch (ArrayIndexOutOfBoundsException e) {
                sum--;
            }
        }
        return sum;
    }

    /** C2's code for compareTo has loops and string instructions of its own. */
    static int compares(String[] words, String key) {
        int sum = 0;
        for (int i = 0; i < words.length; i++) sum += words[i].compareTo(key);
        return sum;
    }

    /** G1's barrier begins with the same three instructions. */
    static int differences(long[] a) {
        int count = 0;
        for (int i = 0; i < a.length; i++) {
            if ((a[i] ^ a[0]) >>> 20 != 0) count++;
        }
        return count;
    }

    static final RuntimeException FAILURE = new RuntimeException();

    static void fail(int round) {
        if (round % 2 == 0) throw FAILURE;
    }

    static void recovers(int[] a, int round) {
        try {
            fail(round);
        } catch (RuntimeException e) {
            for (int i = 0; i < a.length; i++) a[i] += 3;
        }
    }

    public static void main(String[] arguments) {
        int[] a = new int[SIZE], b = new int[SIZE], index = new int[SIZE], zeros = new int[SIZE];
        char[] text = new char[SIZE];
        for (int i = 0; i < SIZE; i++) {
            text[i] = (char) (40 + i % 30);
            index[i] = i == 5 ? SIZE : i;
        }
        Cell[] cells = new Cell[40];
        Object[] mixed = new Object[40], kinds = {"s", 1, new Cell(), a};
        for (int i = 0; i < mixed.length; i++) mixed[i] = kinds[i % kinds.length];
        String[] words = new String[40];
        Arrays.setAll(words, i -> "a word that is longer than one vector, " + i);
        long[] longs = new long[SIZE];
        int[][] rows = new int[40][];
        for (int round = 0; round < 6000; round++) {
            whileLoop(a, b);
            doLoop(a, b);
            forEach(a);
            stream(a);
            fill(b);
            box(cells);
            unresolved(zeros);
            load(cells);
            lock(cells[0], 40);
            instances(mixed);
            clones(rows, new int[4]);
            digits(text, a, index);
            compares(words, words[7]);
            differences(longs);
            recovers(a, round);
        }
    }
}
