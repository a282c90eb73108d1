/** Each problem of the JIT twice: as it is, and with that one thing mended. */
public class Causes {
    interface Shape { int area(); }
    static class Square implements Shape { public int area() { return 4; } }
    static class Circle implements Shape { public int area() { return 3; } }
    static class Line implements Shape { public int area() { return 0; } }

    static class Point {
        final int x;
        Point(int x) { this.x = x; }
    }

    static final Object SHARED = new Object();
    static Object kept;
    static int sink;

    static int megamorphic(Shape shape) {
        return shape.area(); // megamorphic
    }

    static int megamorphicMended(Shape shape) {
        return shape.area();
    }

    static int big(int x, int y) {
        if (x == -1) x = x * 1 + y ^ (x >>> 2) + y * 3;
        if (x == -2) x = x * 2 + y ^ (x >>> 3) + y * 4;
        if (x == -3) x = x * 3 + y ^ (x >>> 4) + y * 5;
        if (x == -4) x = x * 4 + y ^ (x >>> 5) + y * 6;
        if (x == -5) x = x * 5 + y ^ (x >>> 6) + y * 7;
        if (x == -6) x = x * 6 + y ^ (x >>> 7) + y * 8;
        if (x == -7) x = x * 7 + y ^ (x >>> 1) + y * 9;
        if (x == -8) x = x * 8 + y ^ (x >>> 2) + y * 10;
        if (x == -9) x = x * 9 + y ^ (x >>> 3) + y * 11;
        if (x == -10) x = x * 10 + y ^ (x >>> 4) + y * 12;
        if (x == -11) x = x * 11 + y ^ (x >>> 5) + y * 13;
        if (x == -12) x = x * 12 + y ^ (x >>> 6) + y * 14;
        if (x == -13) x = x * 13 + y ^ (x >>> 7) + y * 15;
        if (x == -14) x = x * 14 + y ^ (x >>> 1) + y * 16;
        if (x == -15) x = x * 15 + y ^ (x >>> 2) + y * 17;
        if (x == -16) x = x * 16 + y ^ (x >>> 3) + y * 18;
        return x + y;
    }

    static int small(int x, int y) {
        return x < 0 ? big(x, y) : x + y;
    }

    static int tooBig(int x) {
        return big(x, 1); // tooBig
    }

    static int tooBigMended(int x) {
        return small(x, 1);
    }

    static int outOfLine(Point point) { return point.x; }

    static int inLine(Point point) { return point.x; }

    static int escapes(int x) {
        Point point = new Point(x); // escapes
        return outOfLine(point);
    }

    static int escapesMended(int x) {
        Point point = new Point(x); // escapesMended
        return inLine(point);
    }

    static int boxes(int x) {
        Integer box = x + 1000; // boxes
        kept = box;
        return box;
    }

    static int boxesMended(int x) {
        Integer box = x + 1000; // boxesMended
        return box;
    }

    static int locks(int x) {
        synchronized (SHARED) { return sink += x; } // locks
    }

    static int locksMended(int x) {
        synchronized (new Object()) { return sink += x; }
    }

    static int storm(int phase, int x) {
        int sum = x;
        if (phase == 1) sum += 1 * x;
        if (phase == 2) sum += 2 * x;
        if (phase == 3) sum += 3 * x;
        if (phase == 4) sum += 4 * x;
        if (phase == 5) sum += 5 * x;
        if (phase == 6) sum += 6 * x;
        if (phase == 7) sum += 7 * x;
        if (phase == 8) sum += 8 * x;
        if (phase == 9) sum += 9 * x;
        if (phase == 10) sum += 10 * x;
        if (phase == 11) sum += 11 * x;
        if (phase == 12) sum += 12 * x;
        return sum;
    }

    static int stormMended(int phase, int x) {
        int sum = x;
        if (phase == 1) sum += 1 * x;
        if (phase == 2) sum += 2 * x;
        if (phase == 3) sum += 3 * x;
        if (phase == 4) sum += 4 * x;
        if (phase == 5) sum += 5 * x;
        if (phase == 6) sum += 6 * x;
        if (phase == 7) sum += 7 * x;
        if (phase == 8) sum += 8 * x;
        if (phase == 9) sum += 9 * x;
        if (phase == 10) sum += 10 * x;
        if (phase == 11) sum += 11 * x;
        if (phase == 12) sum += 12 * x;
        return sum;
    }

    static int trapsOnce(int x) {
        if (x < 0) return -x; // trapsOnce
        return x;
    }

    static int trapsOnceMended(int x) {
        if (x < 0) return -x;
        return x;
    }

    public static void main(String[] arguments) {
        Shape[] shapes = {new Square(), new Circle(), new Line()};
        for (int phase = 0; phase < 14; phase++) {
            for (int i = 0; i < 30_000; i++) {
                sink += megamorphic(shapes[i % 3]) + megamorphicMended(shapes[0]);
                sink += tooBig(i) + tooBigMended(i) + escapes(i) + escapesMended(i);
                sink += boxes(i) + boxesMended(i) + locks(i) + locksMended(i);
                sink += storm(phase, i) + stormMended(i % 14, i);
                sink += trapsOnce(phase < 5 ? i : -i) + trapsOnceMended(i);
            }
        }
    }
}
