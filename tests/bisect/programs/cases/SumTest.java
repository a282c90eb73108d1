import org.junit.Assert;
import org.junit.Test;

/** With no FAULT set it fails only once C2 has compiled `describe`, which then loses a message. */
public class SumTest {
    static int[] table = new int[8];

    static String describe(int key) {
        try { return table[key] == 0 ? "zero" : "other"; } catch (RuntimeException e) { return e.getMessage(); }
    }

    @Test
    public void adds() {
        String fault = System.getenv().getOrDefault("FAULT", "first");
        Assert.assertNotEquals("always", fault);
        for (int i = 0; i < 60_000 && fault.equals("first"); i++) Assert.assertNotNull(describe(i % 9));
    }
}
