import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;

/** Compiles two lambdas and two versions of Mixer, each time a scalar one first. Then it waits. */
public class Namesakes {
    static final int[] DATA = new int[256];
    static int sink;

    static void run(IntUnaryOperator work) {
        for (int i = 0; i < 16_000; i++) sink += work.applyAsInt(i);
    }

    static void add(int[] a) {
        for (int i = 0; i < a.length; i++) a[i] += 1000;
    }

    static int lukewarm(int x) {
        return x % 7 == 0 ? x / 3 : x * 5 + sink;
    }

    @SuppressWarnings("unchecked")
    static Consumer<int[]> load(String folder) throws Exception {
        ClassLoader loader = new URLClassLoader(new URL[] {new File(folder).toURI().toURL()}, null);
        Consumer<int[]> mixer = (Consumer<int[]>) loader.loadClass("Mixer").newInstance();
        for (int i = 0; i < 3_000; i++) mixer.accept(DATA);
        return mixer;
    }

    public static void main(String[] args) throws Exception {
        run(x -> { for (int value : DATA) x = x * 31 + value; return x; });
        run(x -> { for (int i = 0; i < DATA.length; i++) DATA[i] += x; return x; });
        Object[] kept = {load("first"), load("second")};
        for (int i = 0; i < 3_000; i++) add(DATA);
        for (int i = 0; i < 500; i++) lukewarm(i);
        System.out.println("ready");
        System.in.read();
        sink += kept.length;
    }
}
