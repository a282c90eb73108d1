import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Crashes the JVM in compiled code, by reading a field through the reference 0x1000. */
public class WildRead {
    int value;

    static int peek(WildRead[] holder) {
        return holder[0].value;
    }

    public static void main(String[] arguments) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        WildRead[] holder = {new WildRead()};
        peek(holder);
        unsafe.putInt(holder, (long) unsafe.arrayBaseOffset(WildRead[].class), 0x1000);
        peek(holder);
        unsafe.putInt(0L, 0);  // where that read is survived, crash inside the VM instead
    }
}
