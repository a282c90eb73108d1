import org.apache.commons.codec.digest.PureJavaCrc32C;

/** A loop that its authors unrolled by hand, and that counts down. */
public class Checksum {
    public static void main(String[] arguments) {
        byte[] bytes = new byte[2048];
        PureJavaCrc32C checksum = new PureJavaCrc32C();
        for (int round = 0; round < 20000; round++) checksum.update(bytes, 0, bytes.length);
    }
}
