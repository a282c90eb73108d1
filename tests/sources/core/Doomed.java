import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Ends, or hangs, in the way that its first argument names. The second is a JNI library. */
public class Doomed {
    static final Object CONSTANT = new Object();
    static Unsafe unsafe;
    static Object kept;
    static volatile long turns;

    Doomed next = this;
    int value;

    static native int readNull();

    static native void abort();

    static native int recurse(int depth);

    static int inner(Doomed node) {
        return node.next.value; // inner
    }

    static int middle(Doomed node) {
        return inner(node) + 1; // middle
    }

    static int outer(Doomed node) {
        return middle(node) * 3; // outer
    }

    static void followWildReference() throws Exception {
        Doomed node = new Doomed();
        long next = unsafe.objectFieldOffset(Doomed.class.getDeclaredField("next"));
        for (int i = 0; i < 30_000; i++) {
            outer(node);
        }
        unsafe.putInt(node, next, 0x20000);
        outer(node); // followWildReference
    }

    static void keepConstant() {
        kept = CONSTANT;
    }

    /** Only the compiler looks at the class of the constant. */
    static void misleadCompiler() {
        unsafe.putLong(CONSTANT, 0L, 0xFFFFFC0000000001L);
        unsafe.putInt(CONSTANT, 8L, 0x7FFFFFF0);
        for (int i = 0; i < 30_000; i++) {
            keepConstant();
        }
    }

    static void callNative(String way) {
        if (way.equals("abort")) abort(); // abort
        if (way.equals("overflow")) recurse(0); // overflow
        readNull(); // callNative
    }

    static void spin() {
        while (true) {
            if (++turns == 50_000_000) System.out.println("ready"); // spin
        }
    }

    static void hang() throws Exception {
        new Thread(Doomed::spin).start();
        Thread.sleep(600_000); // hang
    }

    public static void main(String[] arguments) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        String way = arguments[0];
        if (way.equals("java")) followWildReference(); // main: java
        if (way.equals("compiler")) misleadCompiler();
        if (way.equals("hang")) hang(); // main: hang
        if (way.equals("fill")) kept = new long[1 << 28]; // main: fill
        System.load(arguments[1]);
        callNative(way); // main: native
    }
}
