import java.util.Random;
import java.util.function.IntFunction;

/** Fails in the way that its argument names. Compiled code shows itself by losing a message. */
public class Faults {
    static int[] table = new int[8];
    static boolean done;

    static String first(int key) {
        try { return table[key] == 0 ? "zero" : "other"; } catch (RuntimeException e) { return e.getMessage(); }
    }

    static String zw\u00f6lf(int key) {
        try { return table[key] == 1 ? "one" : "other"; } catch (RuntimeException e) { return e.getMessage(); }
    }

    static boolean loses(IntFunction<String> describe) {
        for (int i = 0; i < 30_000; i++) {
            if (describe.apply(i % 9) == null) return true;
        }
        return false;
    }

    static void spin() {
        while (!done) {}
    }

    static boolean fails(String how) throws Exception {
        switch (how) {
            case "always": throw new IllegalStateException("a secret value");
            case "randomly": return new Random().nextBoolean();
            case "first": return loses(Faults::first);
            case "pair": return loses(Faults::first) && loses(Faults::zw\u00f6lf);
            case "flaky": return new Random().nextInt(4) > 0 && loses(Faults::first);
            case "on-input": return System.in.read() == 'y' && loses(Faults::first);
            case "quietly":
                if (loses(Faults::first)) System.out.println("MISMATCH");
                return false;
            case "hanging":
                Thread spinner = new Thread(Faults::spin);
                spinner.start();
                Thread.sleep(400);
                done = true;
                spinner.join();
                return false;
            case "loudly":
                for (int i = 0; i < 40_000; i++) System.out.println("line " + i + " of an ordinary log, which goes on");
                System.out.println("MISMATCH");
                return false;
            case "logging":
                System.out.println(java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments());
                System.out.println(System.getProperty("java.vm.info"));
                return false;
            case "timing": System.out.println(System.nanoTime()); return false;
            case "forking":
                String launcher = System.getProperty("java.home") + "/bin/java";
                return new ProcessBuilder(launcher, "-Xbatch", "-cp", System.getProperty("java.class.path"), "Faults", "first").start().waitFor() != 0;
            case "sleeping": Thread.sleep(120_000); return false;
            default: return false;
        }
    }

    public static void main(String[] args) throws Exception {
        System.exit(fails(args[0]) ? 3 : 0);
    }
}
