import java.util.Random;

public class Buckets {
    static void assign(int[] hashes, int[] buckets, int size) {
        for (int i = 0; i < hashes.length; i++) {
            buckets[i] = hashes[i] % size;
        }
    }

    public static void main(String[] args) {
        int[] hashes = new Random(1).ints(4096, 0, Integer.MAX_VALUE).toArray();
        int[] buckets = new int[hashes.length];
        int size = Integer.getInteger("size", 1024); // always a power of two
        for (int round = 0; round < 200_000; round++) assign(hashes, buckets, size);
    }
}
