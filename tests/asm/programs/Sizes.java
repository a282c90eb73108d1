/** One caller inlines Small::size, and another reaches it by a virtual call with many targets. */
public class Sizes {
    interface Sized { int size(int n); }

    static class Small implements Sized {
        public int size(int n) {
            for (int i = 0; i < 40; i++) n = n * 31 + i;
            return n;
        }
    }

    static class Medium implements Sized { public int size(int n) { return 2; } }

    static class Large implements Sized { public int size(int n) { return 3; } }

    static int exact(Small small, int n) { return small.size(n); }

    static int any(Sized sized, int n) { return sized.size(n); }

    public static void main(String[] args) {
        Sized[] all = {new Small(), new Medium(), new Large()};
        int sum = 0;
        for (int i = 0; i < 60_000; i++) sum += any(all[i % 3], i) + exact((Small) all[0], i);
        System.out.println(sum);
    }
}
