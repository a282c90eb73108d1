public class Tiny {
    static void add(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) a[i] += b[i];
    }

    public static void main(String[] args) {
        int[] a = new int[2048], b = new int[2048];
        for (int round = 0; round < 150_000; round++) {
            for (int n = 0; n < 30; n++) add(a, b);
            new Exception();
        }
    }
}
