/** A small method that is called within one loop, and after another. */
public class Around {
    static int small(int x) {
        return x > 0 ? x * 5 + 1 : -x;
    }

    static int within(int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) sum = small(sum) + i;
        return sum;
    }

    static int after(int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) sum = sum * 3 + i;
        return small((int) Math.sqrt(sum) - sum);
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 8000; i++) {
            within(200);
            after(200);
        }
    }
}
