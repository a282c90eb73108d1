/** Alone, shift cannot know that from equals to, and stays scalar. Inlined, it is vectorised. */
public class Inlined {
    static void shift(int[] a, int from, int to, int n) {
        for (int i = 0; i < n; i++) a[to + i] = a[from + i] + 1;
    }

    public static void main(String[] args) {
        int[] a = new int[1024];
        for (int round = 0; round < 200_000; round++) Caller.caller(a);
    }
}

class Caller {
    static void caller(int[] a) {
        Inlined.shift(a, 0, 0, a.length);
    }
}
