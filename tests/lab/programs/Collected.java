/** Warms the libraries up, and then collects garbage for each line that it reads. */
public class Collected {
    public static void main(String[] arguments) throws Exception {
        Libraries.main(arguments);
        do {
            System.out.println("ready");
            if (System.in.read() < 0) return;
            System.gc();
            Libraries.main(new String[] {"1", "1"});
        } while (true);
    }
}
