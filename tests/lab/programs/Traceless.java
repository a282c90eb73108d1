/** Fails once C2 has compiled `length`, which then throws an exception without a stack trace. */
public class Traceless {
    static int length(String text) {
        return text.length();
    }

    public static void main(String[] args) {
        for (int i = 0; i < 30_000; i++) {
            try {
                length(i % 2 == 0 ? null : "text");
            } catch (NullPointerException e) {
                if (e.getStackTrace().length == 0) System.exit(3);
            }
        }
    }
}
