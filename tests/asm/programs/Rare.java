/** hot calls an intrinsic just before and just after a method that is too cold to inline. */
public class Rare {
    static int sink;

    static int rare(int x) {
        int s = 0;
        for (int k = 0; k < 3; k++) s += x * k + (x >> k) + (x ^ k) - (x | k) + (x & k) * 7;
        return s;
    }

    static int hot(int a, int b) {
        int m = Math.min(a, b);
        if (a % 2000 == 0) m += rare(m);
        return Math.min(m, a + 1);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 200_000; i++) sink += hot(i, 77);
    }
}
