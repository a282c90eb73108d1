package com.acme;

import java.util.function.IntUnaryOperator;

/** Every kind of method name, and every reason for having no C2 code. */
public class Codec {
    private int size = 3;

    static int decode(byte[] bytes, int seed) {
        for (byte each : bytes) seed = seed * 31 + each;
        return seed;
    }

    static int decode(String text, int... seeds) {
        int sum = seeds[0];
        for (int i = 0; i < text.length(); i++) sum = sum * 31 + text.charAt(i);
        return sum;
    }

    static class Table {
        final int[] cells = new int[200];

        Table(int seed) {
            for (int i = 0; i < cells.length; i++) cells[i] = seed * i;
        }
    }

    abstract static class Shape {
        abstract int area();
    }

    /** Shares its name with a class of the JDK's, whose hashCode is compiled in any run. */
    static class Arrays {
        static int hashCode(byte[] bytes) {
            return bytes.length;
        }
    }

    static native int inC();

    static int neverCalled(int x) {
        return x + 1;
    }

    static int lukewarm(int x) {
        return x % 7 + x % 11 + x % 13 + x % 17 + x % 19 + x % 23 + x % 29 + x % 31 + x % 37;
    }

    static int small(int x) {
        return x > 0 ? x * 5 + 1 : -x;
    }

    int size() {
        return size;
    }

    static int sumSmall(int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) sum = sum * 3 + i;
        return small((int) Math.sqrt(sum) - sum);
    }

    static long calledOnce(int rounds) {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum = sum * 3 + i;
        return sum;
    }

    public static void main(String[] arguments) {
        IntUnaryOperator mix = x -> {
            for (int i = 0; i < 200; i++) x = x * 33 ^ i;
            return x;
        };
        Codec codec = new Codec();
        byte[] bytes = new byte[200];
        String text = new String(new char[200]);
        for (int i = 0; i < 8000; i++) {
            decode(bytes, i);
            decode(text, i);
            new Table(i);
            mix.applyAsInt(i);
            codec.size();
            sumSmall(200);
            java.util.Arrays.hashCode(bytes);
        }
        for (int i = 0; i < 600; i++) lukewarm(i);
        calledOnce(3_000_000);
    }
}
