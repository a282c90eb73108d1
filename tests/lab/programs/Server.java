import java.lang.management.ManagementFactory;
import java.util.Scanner;
import java.util.concurrent.locks.LockSupport;

/** Echoes a line of its input, gets hot, and then never ends. Given an argument, nor does its shutdown. */
public class Server {
    static int handle(int x) {
        for (int i = 0; i < 500; i++) x = x * 33 ^ i;
        return x;
    }

    public static void main(String[] arguments) throws InterruptedException {
        System.out.println("got " + new Scanner(System.in).nextLine());
        if (arguments.length > 0) {
            System.out.println("pid " + ManagementFactory.getRuntimeMXBean().getName().split("@")[0]);
            Runtime.getRuntime().addShutdownHook(new Thread(Server::sleep));
        }
        for (int i = 0; i < 4000; i++) handle(i);
        System.out.println("warm");
        sleep();
    }

    static void sleep() {
        while (true) LockSupport.park();
    }
}
