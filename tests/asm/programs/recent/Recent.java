import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** More of what Reasons.java has, with what came after JDK 8. */
public class Recent {
    static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    static VarHandle variable = INT;

    static long widen(byte[] data) { return (long) INT.get(data, 4); }
    static int notConstant(byte[] data) { return (int) variable.get(data, 4); }
    static double fused(double a, double b) { return Math.fma(a, b, 1); }

    static long pending(int kind, long base) {
        return base + switch (kind) {
            case 0 -> 0L;
            default -> {
                long x = 1;
                for (int i = 0; i < 1_000_000; i++) x = x * 31 + i;
                yield x;
            }
        };
    }

    public static void main(String[] args) {
        byte[] data = new byte[8];
        for (int i = 0; i < 20_000; i++) {
            widen(data); notConstant(data); fused(i, 3);
        }
        pending(1, 5);
    }
}
