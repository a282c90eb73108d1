/** Prints lines while the JIT prints its code, so that they break into the JIT's rows. */
public class Chatter {
    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 1500; i++) {
            System.out.println(String.format("Order %d shipped", i));
            Thread.sleep(0, 1000);
        }
    }
}
