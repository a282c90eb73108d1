import java.util.Scanner;
import java.util.concurrent.locks.LockSupport;

/** Echoes a line of its input, gets hot, and then never ends. */
public class Server {
    static int handle(int x) {
        for (int i = 0; i < 500; i++) x = x * 33 ^ i;
        return x;
    }

    public static void main(String[] arguments) throws InterruptedException {
        System.out.println("got " + new Scanner(System.in).nextLine());
        for (int i = 0; i < 4000; i++) handle(i);
        System.out.println("warm");
        sleep();
    }

    static void sleep() {
        while (true) LockSupport.park();
    }
}
