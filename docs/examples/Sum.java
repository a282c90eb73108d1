public class Sum {
    static void add(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) a[i] += b[i];
    }

    public static void main(String[] args) {
        int[] a = new int[1024], b = new int[1024];
        for (int i = 0; i < 100_000; i++) add(a, b);
    }
}
