import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Runs the method that its argument names until it is ended. Each is slow for one cause. */
public class Slow {
    static long sink;

    interface Shape { int sides(); }
    interface Named { }
    interface Stored { }
    static final class Triangle implements Shape, Named, Stored { public int sides() { return 3; } }
    static final class Square implements Shape, Named, Stored { public int sides() { return 4; } }
    static final class Pentagon implements Shape, Named, Stored { public int sides() { return 5; } }
    static final class Hexagon implements Shape, Named, Stored { public int sides() { return 6; } }

    static final Shape[] SHAPES = new Shape[1024];
    static MethodHandle looseMax;
    static boolean isDone;

    static class Powers {
        static { while (sink != -1) fill(); }
        static void fill() { for (int i = 0; i < 1000; i++) sink += square(i); }
        static long square(int i) { return (long) i * i; }
    }

    static void overflows() {
        for (long i = 0; i < 1000; i++) {
            try {
                sink += Math.multiplyExact(i % 3 == 0 ? Long.MAX_VALUE : i, 4L);
            } catch (ArithmeticException e) {
                sink++;
            }
        }
    }

    static void parses() {
        for (String word : new String[] {"12", "twelve", "7", "seven"}) {
            try {
                sink += Integer.parseInt(word);
            } catch (NumberFormatException e) {
                sink++;
            }
        }
    }

    static void casts() {
        for (Object each : (Object[]) SHAPES) {
            if (each instanceof Named && each instanceof Stored) sink++;
        }
    }

    static void dispatches() {
        for (Shape each : SHAPES) sink += each.sides();
    }

    static void dispatchesByClass() {
        for (Shape each : SHAPES) {
            if (each instanceof Triangle) sink += ((Triangle) each).sides();
            else if (each instanceof Square) sink += ((Square) each).sides();
            else sink += each.sides();
        }
    }

    static void invokes() throws Throwable {
        for (int i = 0; i < 1000; i++) sink += (int) looseMax.invokeExact(i, 500);
    }

    static void wraps() {
        for (int i = 0; i < 1000; i++) sink += (long) (i * 98765.5f % 6.283f);
    }

    static void excluded() {
        for (int i = 0; i < 1000; i++) sink = sink * 31 + i;
    }

    static void waits() {
        long turns = 0;
        while (!isDone) turns++;
        sink = turns;
    }

    public static void main(String[] args) throws Throwable {
        Shape[] kinds = {new Triangle(), new Square(), new Pentagon(), new Hexagon()};
        for (int i = 0; i < SHAPES.length; i++) SHAPES[i] = kinds[i % 4];
        MethodType twoInts = MethodType.methodType(int.class, int.class, int.class);
        looseMax = MethodHandles.lookup().findStatic(Math.class, "max", twoInts);
        for (long turn = 0; ; turn++) {
            if (turn == 20_000) System.out.println("ready");
            switch (args[0]) {
                case "fill": Powers.fill(); break;
                case "overflows": overflows(); break;
                case "parses": parses(); break;
                case "casts": casts(); break;
                case "dispatches": dispatches(); break;
                case "dispatchesByClass": dispatchesByClass(); break;
                case "invokes": invokes(); break;
                case "wraps": wraps(); break;
                case "excluded": excluded(); break;
                default: waits();
            }
        }
    }
}
