/** Has a secret in every place where a program can keep one. args[0] says how it ends. */
public class Secretive {
    static final String KEY = System.getenv("API_KEY");
    static final long NUMBER = Long.getLong("number");
    static final Long BOXED = Long.getLong("boxed");
    static Object key, boxed;

    static long mix(long x) {
        key = KEY;
        boxed = BOXED;
        return x * 31 ^ NUMBER;
    }

    static int peek(sun.misc.Unsafe unsafe, long address) {
        key = KEY;
        return unsafe.getInt(address);
    }

    static void poke(sun.misc.Unsafe unsafe, long address, long value) {
        key = KEY;
        unsafe.putLong(address, value);
    }

    static void crash(boolean storing) throws Exception {
        java.lang.reflect.Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        sun.misc.Unsafe unsafe = (sun.misc.Unsafe) field.get(null);
        long good = unsafe.allocateMemory(8);
        long spelt = new java.math.BigInteger(KEY.getBytes()).longValue();
        for (int i = 0; storing && i < 50_000; i++) poke(unsafe, good, mix(i));
        if (storing) poke(unsafe, 0x1000, spelt);
        for (int i = 0; i < 50_000; i++) peek(unsafe, good);
        peek(unsafe, 0x1000);
    }

    public static void main(String[] args) throws Exception {
        Thread.currentThread().setName(KEY);
        System.out.println("token=" + KEY);
        if (args[0].equals("throw")) throw new IllegalStateException("bad key\n\n" + KEY + " " + KEY);
        if (args[0].equals("crash")) crash(false);
        if (args[0].equals("store")) crash(true);
        long sum = 0;
        for (int i = 0; i < (args[0].equals("spin") ? 300_000_000 : 50_000); i++) sum = mix(sum);
        System.out.println("token=" + KEY);
        if (args[0].equals("wait")) System.in.read();
    }
}
