import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/**
 * Loads, heats and drops a class for ever, so that the JVM frees code and metadata all the time.
 * Each copy has its number in its name, in its method's name, and as a constant in its code.
 */
public class Reloading {
    public static class Copy00000 implements LongUnaryOperator {
        static long work00000(long x) {
            // In a class file, the constant reads zz00000z.
            for (int i = 0; i < 100; i++) x = (x ^ 0x7a7a30303030307aL) * 31 + i;
            return x;
        }

        public long applyAsLong(long x) {
            return work00000(x);
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] arguments) throws Exception {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        InputStream in = Reloading.class.getResourceAsStream("Reloading$Copy00000.class");
        for (int next; (next = in.read()) >= 0; ) file.write(next);
        String template = file.toString("ISO-8859-1");
        long sum = 0;
        for (int round = 1; ; round++) {
            String number = String.valueOf(100_000 + round % 100_000).substring(1);
            byte[] bytes = template.replace("00000", number).getBytes(StandardCharsets.ISO_8859_1);
            LongUnaryOperator copy =
                    (LongUnaryOperator) new Loader().define(bytes).getConstructor().newInstance();
            for (int i = 0; i < 10_000; i++) sum += copy.applyAsLong(sum);
            if (round % 5 == 0) System.gc();
            if (round == 10) System.out.println("ready");
        }
    }
}
