/** Objects that remain, beside calls and results of their type that do or do not take them. */
public class Escapes {
    static class Point {
        int x;
        Point(int x) { this.x = x; }
    }

    static Point shared = new Point(1);
    static Object kept;

    static int far(Point point) { return point.x; }
    static int farAny(long unused, Object any) { return any == null ? 0 : 1; }
    static Point make(int x) { return new Point(x); }
    static int passOn(double unused, Object any) { return farAny(7L, any); }

    static int another(int x) { kept = new Point(x); return far(shared); }
    static int overwritten(int x) { Point p = new Point(x); kept = p; p = shared; return far(p); }
    static Point returnsAnother(int x) { kept = new Point(x); return shared; }
    static Point returnsIt(int x) { return make(x); }
    static int throughInlined(int x) { return passOn(1.5, make(x)); }
    static String builds(int x) { return new StringBuilder().append(x).append('x').toString(); }

    public static void main(String[] arguments) {
        for (int i = 0; i < 20_000; i++) {
            another(i); overwritten(i); returnsAnother(i); returnsIt(i); throughInlined(i); builds(i);
        }
    }
}
