import java.nio.file.*;
/** Exits with 3 and no word, whether for a JIT fault or for the lock file that the fault leaves. */
public class SilentLock {
    static int length(String s) { return s.length(); }
    public static void main(String[] args) throws Exception {
        Path lock = Paths.get("app.lock");
        if (Files.exists(lock)) System.exit(3);
        Files.createFile(lock);
        for (int i = 0; i < 200_000; i++) {
            try { length(i % 2 == 0 ? null : "x"); }
            catch (NullPointerException e) { if (e.getStackTrace().length == 0) System.exit(3); }
        }
        Files.delete(lock);
    }
}
