/** Methods with a poll, a trap, a call or an allocation each. Warms them up, and then waits. */
public class Calls {
    static Object kept;

    static long poll(long n) {
        long steps = 0;
        for (; n > 1; n >>= 1) steps++;
        return steps;
    }

    static int gather(int[] values, int[] index) {
        int sum = 0;
        for (int each : index) sum += values[each];
        return sum;
    }

    static void allocate(int length) {
        kept = new int[length];
    }

    static int leaf(int x) {
        return 31 * x;
    }

    static int call(int x) {
        return leaf(x) + leaf(x + 1);
    }

    public static void main(String[] arguments) throws Exception {
        int[] zeros = new int[8];
        for (int i = 0; i < 12_000; i++) {
            poll(i);
            gather(zeros, zeros);
            allocate(i & 7);
            call(i);
        }
        System.out.println("ready");
        System.in.read();
    }
}
