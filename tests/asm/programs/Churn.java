import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;

/** Loads and warms up many fresh copies of a class, as scripting, tests and redeploys do. */
public class Churn {
    static void add(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) a[i] += b[i];
    }

    public static class Work implements Runnable {
        int sum;

        int step(int i) {
            String text = new StringBuilder().append(i).append('x').toString();
            return text.hashCode() + Arrays.asList(i, sum).toString().length();
        }

        public void run() {
            for (int i = 0; i < 400; i++) sum += step(i);
        }
    }

    /** The number of copies, and the folder of classes. */
    public static void main(String[] args) throws Exception {
        int[] a = new int[1024];
        for (int i = 0; i < 100_000; i++) add(a, a);
        byte[] bytes = Files.readAllBytes(Paths.get(args[1], "Churn$Work.class"));
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            Class<?> copy = new ClassLoader(null) {
                Class<?> define() { return defineClass("Churn$Work", bytes, 0, bytes.length); }
            }.define();
            Runnable work = (Runnable) copy.getConstructor().newInstance();
            for (int k = 0; k < 3; k++) work.run();
        }
    }
}
