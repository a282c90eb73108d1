/** Its recording has every kind of record: a jump table, a removal, a trap, a stub and callers. */
public class Rich {
    record Pair(int a, int b) {}

    static int half(int x) { return x >> 1; }

    static double pick(int x) {
        Pair pair = new Pair(x, half(x));
        if (x < 0) return -1;
        switch (pair.a() & 31) {
            case 0: return 3; case 1: return 5; case 2: return 8; case 3: return 13; case 4: return 21;
            case 5: return 34; case 6: return 55; case 7: return 89; case 8: return 2; case 9: return 7;
            case 10: return 11; case 11: return 17; case 12: return 19; case 13: return 23;
            case 14: return 29; case 15: return 31; case 16: return 37; case 17: return 41;
            case 18: return 43; case 19: return 47; case 20: return 53;
            default: return Math.exp(pair.b());
        }
    }

    static int other(int x) { return half(x) + 1; }

    public static void main(String[] args) {
        for (int i = 0; i < 60_000; i++) { pick(i == 30_000 ? -1 : i); other(i); }
    }
}
