public class Foo {
    static void add(int[] a, int[] b, int[] c) {
        for (int i = 0; i < a.length; i++) {
            c[i] = a[i] + b[i];
        }
    }

    public static void main(String[] args) {
        int[] a = new int[1024], b = new int[1024], c = new int[1024];
        for (int i = 0; i < 20_000; i++) add(a, b, c);
        System.out.println("done");
    }
}
