/** The size of its input sets the size of its work. Given an argument, it then runs out of heap. */
public class Input {
    static void add(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) a[i] += b[i];
    }

    public static void main(String[] args) throws Exception {
        int n = 8;
        while (System.in.read() >= 0) n++;
        System.out.println("n = " + n);
        int[] a = new int[n], b = new int[n];
        for (int i = 0; i < 20_000; i++) add(a, b);
        if (args.length > 0) System.out.println(new byte[200_000_000].length);
    }
}
