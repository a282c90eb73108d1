import java.io.File;
import java.io.FileOutputStream;
import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import sun.misc.Unsafe;

/** Brings the JVM down in the way that its first argument names. The second is a JNI library. */
public class Crashes {
    static Unsafe unsafe;
    static Object[] holder = {new Object()};

    static native int readNull();

    static native int divide(int divisor);

    static native void exhaustStack();

    static native void callNull();

    static native int callLibc();

    static native void trap();

    static native void useVectors();

    static native void misuseJni();

    static native void throwCxx();

    public static void main(String[] arguments) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        if (arguments.length > 1) {
            System.load(arguments[1]);
        }
        switch (arguments[0]) {
            case "unsafe": unsafe.putInt(8L, 0); break;
            case "unsafe-copy": unsafe.copyMemory(8L, unsafe.allocateMemory(4096), 4096); break;
            case "collector": collectWildReference(); break;
            case "mapped-file": readTruncatedFile(); break;
            case "jar": readOverwrittenJar(); break;
            case "fill-heap": fillHeap(); break;
            case "throw": throw new IllegalStateException("on purpose");
            case "wait": System.out.println("ready"); Thread.sleep(600_000); break;
            case "read-null": readNull(); break;
            case "divide": divide(0); break;
            case "exhaust-stack": exhaustStack(); break;
            case "call-null": callNull(); break;
            case "overwrite-used": callLibc(); // and falls through
            case "overwrite-unused": overwrite(Paths.get(arguments[1])); callLibc(); break;
            case "trap": trap(); break;
            case "vectors": useVectors(); break;
            case "misuse-jni": misuseJni(); break;
            case "throw-cxx": throwCxx(); break;
            default: throw new IllegalArgumentException(arguments[0]);
        }
    }

    /** The reference points into the heap, at an array's elements, which are no object's header. */
    static void collectWildReference() {
        long[] rubbish = new long[64];
        java.util.Arrays.fill(rubbish, 0x7777777777777701L);
        holder[0] = rubbish;
        long slot = unsafe.arrayBaseOffset(Object[].class);
        unsafe.putInt(holder, slot, unsafe.getInt(holder, slot) + 64);
        System.gc();
    }

    static void readTruncatedFile() throws Exception {
        try (RandomAccessFile file = new RandomAccessFile(new File("mapped.bin"), "rw")) {
            ByteBuffer bytes = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            file.setLength(0);
            new CRC32().update(bytes);
        }
    }

    /** Only JDK 8 maps it. */
    static void readOverwrittenJar() throws Exception {
        try (ZipOutputStream out = new ZipOutputStream(new FileOutputStream("app.jar"))) {
            out.putNextEntry(new ZipEntry("a"));
        }
        try (ZipFile jar = new ZipFile("app.jar")) {
            new FileOutputStream("app.jar").close();
            jar.getEntry("a");
        }
    }

    /** With the same bytes. Truncating the file is enough to lose the loader's work. */
    static void overwrite(Path file) throws Exception {
        Files.write(file, Files.readAllBytes(file));
    }

    static void fillHeap() {
        List<long[]> kept = new ArrayList<>();
        while (true) {
            kept.add(new long[1 << 17]);
        }
    }
}
