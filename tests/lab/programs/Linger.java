import java.util.Arrays;

/**
 * Runs some programs, and stays until its input ends. Each argument is a class that has a main
 * method, or `javac`, which takes the rest. -Drounds repeats javac; -Dthreads adds idle ones.
 */
public class Linger {
    public static void main(String[] arguments) throws Exception {
        Split.idle(Integer.getInteger("threads", 0));
        for (int i = 0; i < arguments.length; i++) {
            if (arguments[i].equals("javac")) {
                String[] rest = Arrays.copyOfRange(arguments, i + 1, arguments.length);
                for (int round = Integer.getInteger("rounds", 1); round > 0; round--) {
                    javax.tools.ToolProvider.getSystemJavaCompiler().run(null, null, null, rest);
                }
                break;
            }
            Object none = new String[0];
            Class.forName(arguments[i]).getMethod("main", String[].class).invoke(null, none);
        }
        System.out.println("ready");
        System.in.read();
    }
}
