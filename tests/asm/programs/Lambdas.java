/** Each lambda is inlined into the class that the JVM makes for it, under a new name each run. */
public class Lambdas {
    static long total;

    static void repeat(Runnable work) {
        for (int i = 0; i < 12_000; i++) work.run();
    }

    public static void main(String[] args) {
        Runnable[] all = {() -> total++, () -> total--, () -> total += 2};
        for (Runnable work : all) repeat(work);
    }
}
