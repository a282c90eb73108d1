import java.util.Random;

public class Prices {
    static int total(int[] cents) {
        int sum = 0;
        for (int price : cents) {
            try {
                sum = Math.addExact(sum, price);
            } catch (ArithmeticException tooMuch) {
                return Integer.MAX_VALUE;
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] cents = new Random(1).ints(100, 0, 50_000_000).toArray();
        for (int order = 0; order < 300_000; order++) total(cents);
    }
}
