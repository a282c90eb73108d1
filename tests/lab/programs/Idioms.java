/** One small method for each of the JIT's idioms, so that a test knows which it must find. */
public class Idioms {
    Object reference;
    int plain;
    volatile int shared;

    void storeReference(Object value) { reference = value; }
    Object loadReference() { return reference; }
    void storeVolatile(int value) { shared = value; }
    void storePlain(int value) { plain = value; }
    static int loadField(Idioms other) { return other.plain; }
    static int loadElement(int[] array, int index) { return array[index]; }
    static int divide(int dividend, int divisor) { return dividend / divisor; }
    static Object allocate() { return new Object(); }

    static long spin(long count) {
        long value = 1;
        while (value % 1000003 != count) value = value * 31 + 7 & 0xffffffffL | count >> 40;
        return value;
    }

    public static void main(String[] arguments) {
        Idioms idioms = new Idioms();
        int[] array = new int[4];
        for (int i = 0; i < 20000; i++) {
            idioms.storeReference(allocate());
            idioms.loadReference();
            idioms.storeVolatile(i);
            idioms.storePlain(divide(i, i + 1));
            loadField(idioms);
            loadElement(array, i & 3);
            spin(1185);
        }
    }
}
