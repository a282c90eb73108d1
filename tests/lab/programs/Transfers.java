import java.lang.reflect.Method;
import java.util.zip.Deflater;

/** Calls of every kind, for ever: through tables, stubs, the JVM, native code and exceptions. */
public class Transfers {
    interface Step { long apply(long x); }
    static class Add implements Step { public long apply(long x) { return x + 3; } }
    static class Shift implements Step { public long apply(long x) { return x >>> 1; } }
    static class Mix implements Step { public long apply(long x) { return x * 31; } }

    static final Step[] STEPS = {new Add(), new Shift(), new Mix(), x -> x ^ 5};
    static final byte[] FROM = new byte[4096], TO = new byte[8192];
    static final Deflater DEFLATER = new Deflater();
    static volatile long sink;

    static long dispatch(long x) {
        for (int i = 0; i < 4000; i++) x = STEPS[i & 3].apply(x);
        return x;
    }

    static long recurse(int n) {
        return n < 2 ? n : recurse(n - 1) + recurse(n - 2);
    }

    static void copy(int size) {
        for (int i = 0; i < 200; i++) System.arraycopy(FROM, 0, TO, i, size);
    }

    static double calculate(double x) {
        for (int i = 0; i < 200; i++) x = Math.pow(x + i, 1.1) % 7.5;
        return x;
    }

    static int compress() {
        DEFLATER.reset();
        DEFLATER.setInput(FROM);
        DEFLATER.finish();
        return DEFLATER.deflate(TO);
    }

    static void fail() {
        throw new IllegalStateException();
    }

    static void recover() {
        try {
            fail();
        } catch (IllegalStateException expected) {
            sink++;
        }
    }

    public static void reflected() {
        sink += recurse(15);
    }

    public static void main(String[] arguments) throws Exception {
        Method reflected = Transfers.class.getMethod("reflected");
        System.out.println("ready");
        for (int round = 0; ; round++) {
            sink += dispatch(round) + (long) calculate(round) + compress();
            copy(4000 + (round & 63));
            for (int i = 0; i < 4; i++) recover();
            reflected.invoke(null);
        }
    }
}
