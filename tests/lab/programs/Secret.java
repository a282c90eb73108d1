public class Secret {
    static final String TOKEN = System.getenv("API_TOKEN");
    static final Long PIN = Long.valueOf(System.getenv("API_PIN"));
    static final char[] LETTERS = TOKEN.toCharArray();
    static Object sink;

    static void use(int i) {
        sink = i % 3 == 0 ? TOKEN : i % 3 == 1 ? PIN : LETTERS;
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 1_000_000; i++) use(i);
    }
}
