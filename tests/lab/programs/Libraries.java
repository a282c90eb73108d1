import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Utf8;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import com.google.common.primitives.*;
import java.io.*;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.apache.commons.codec.binary.*;
import org.apache.commons.codec.digest.*;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.commons.math3.linear.*;
import org.apache.commons.math3.stat.StatUtils;
import org.apache.commons.math3.transform.*;
import org.apache.commons.math3.util.MathArrays;
import org.apache.lucene.util.*;
import org.apache.lucene.util.packed.PackedInts;

/** Makes other people's loops hot. The arguments are the rounds, and to take every n-th job. */
public class Libraries {
    static final int SIZE = 512;
    static final Random RANDOM = new Random(1);
    static final List<Callable<?>> JOBS = new ArrayList<>();

    static final int[] ints = RANDOM.ints(SIZE, 0, 1000).toArray(), moreInts = new int[SIZE];
    static final long[] longs = RANDOM.longs(SIZE).toArray(), moreLongs = new long[SIZE];
    static final double[] x = RANDOM.doubles(SIZE).toArray(), y = RANDOM.doubles(SIZE).toArray();
    static final byte[] bytes = new byte[4 * SIZE], moreBytes = new byte[8 * SIZE];
    static final float[] floats = new float[SIZE];
    static final short[] shorts = new short[SIZE];
    static final char[] chars = new char[SIZE];
    static final String[] words = new String[64];
    static String text;

    interface Job {
        void run() throws Exception;
    }

    static void value(Callable<?> job) {
        JOBS.add(job);
    }

    static void action(Job job) {
        JOBS.add(() -> { job.run(); return null; });
    }

    static void jdk() {
        BigInteger big = new BigInteger(4000, RANDOM), other = new BigInteger(3000, RANDOM);
        BitSet set = BitSet.valueOf(longs), mask = BitSet.valueOf(longs);
        List<String> list = new ArrayList<>(Arrays.asList(words));
        Pattern pattern = Pattern.compile("[a-m]+z");
        value(() -> big.add(other).subtract(other).shiftLeft(5).shiftRight(3).bitCount());
        value(() -> big.and(other).or(other).xor(big).not().toByteArray());
        value(() -> big.divide(other).hashCode());
        action(() -> { set.xor(mask); set.or(mask); set.and(mask); });
        value(() -> set.cardinality() + set.hashCode());
        value(() -> Arrays.hashCode(longs) + Arrays.hashCode(x) + Arrays.hashCode(words));
        action(() -> { Arrays.fill(moreLongs, 3); Arrays.fill(floats, 1); });
        action(() -> Arrays.sort(Arrays.copyOf(ints, 100)));
        action(() -> Arrays.sort(words.clone()));
        value(() -> Arrays.binarySearch(ints, 77) + list.indexOf("none") + list.hashCode());
        value(() -> new HashSet<>(list).size() + new TreeSet<>(list).size());
        value(() -> text.toUpperCase(Locale.ROOT).replace('A', 'b').lastIndexOf('!'));
        value(() -> new StringBuilder(text).reverse());
        value(() -> new String(text.getBytes(StandardCharsets.UTF_16), StandardCharsets.UTF_16));
        value(() -> pattern.matcher(text).find());
        value(() -> Long.parseLong(Long.toString(longs[3])));
        value(() -> Arrays.stream(ints).sum());
        action(() -> new DataOutputStream(new ByteArrayOutputStream()).writeUTF(text));
    }

    static void codec() {
        PureJavaCrc32 crc = new PureJavaCrc32();
        PureJavaCrc32C castagnoli = new PureJavaCrc32C();
        action(() -> { crc.update(bytes, 0, 2047); castagnoli.update(bytes, 0, 2048); });
        value(() -> Hex.decodeHex(Hex.encodeHex(bytes)));
        value(() -> new Base32().decode(new Base32().encode(Arrays.copyOf(bytes, SIZE))));
        value(() -> BinaryCodec.toAsciiChars(Arrays.copyOf(bytes, 64)));
        value(() -> MurmurHash2.hash64(bytes, bytes.length) + MurmurHash3.hash32x86(bytes));
        value(() -> MurmurHash3.hash128x64(bytes));
        action(() -> new XXHash32().update(bytes, 0, bytes.length));
    }

    static void guava() {
        value(() -> Ints.max(ints) + Ints.min(ints) + Ints.indexOf(ints, -1) + Longs.max(longs));
        value(() -> Doubles.max(x) + Floats.min(floats) + Shorts.max(shorts) + Chars.max(chars));
        action(() -> { Ints.reverse(moreInts); Bytes.reverse(moreBytes); });
        value(() -> Bytes.indexOf(bytes, new byte[] {1, 2, 3}) + UnsignedLongs.max(longs));
        value(() -> Utf8.encodedLength(text) + CharMatcher.is('e').countIn(text));
        value(() -> Ascii.toUpperCase(text));
        value(() -> BaseEncoding.base64().encode(bytes, 0, SIZE));
        value(() -> Hashing.sipHash24().hashBytes(bytes));
        value(() -> Hashing.farmHashFingerprint64().hashBytes(bytes));
    }

    static void lang() {
        value(() -> ArrayUtils.toPrimitive(ArrayUtils.toObject(ints)));
        value(() -> ArrayUtils.isSorted(moreInts) && ArrayUtils.contains(longs, 5));
        value(() -> NumberUtils.max(bytes) + NumberUtils.min(longs) + NumberUtils.max(x));
        value(() -> org.apache.commons.lang3.StringUtils.swapCase(text));
        value(() -> org.apache.commons.lang3.StringUtils.getLevenshteinDistance(words[0], text));
    }

    static void math() {
        ArrayRealVector u = new ArrayRealVector(x), v = new ArrayRealVector(y);
        double[][] rows = new double[24][];
        Arrays.setAll(rows, row -> RANDOM.doubles(rows.length).toArray());
        Array2DRowRealMatrix matrix = new Array2DRowRealMatrix(rows);
        BlockRealMatrix blocks = new BlockRealMatrix(rows);
        FastFourierTransformer fourier = new FastFourierTransformer(DftNormalization.STANDARD);
        value(() -> MathArrays.ebeAdd(MathArrays.ebeMultiply(x, y), MathArrays.ebeDivide(x, y)));
        value(() -> MathArrays.scale(2, MathArrays.ebeSubtract(x, y)));
        value(() -> MathArrays.distance(x, y) + MathArrays.distance1(x, y));
        value(() -> MathArrays.distanceInf(ints, moreInts) + MathArrays.safeNorm(x));
        value(() -> MathArrays.linearCombination(x, y));
        value(() -> MathArrays.convolve(Arrays.copyOf(x, 40), Arrays.copyOf(y, 40)));
        value(() -> u.add(v).subtract(v).mapAddToSelf(1).mapMultiplyToSelf(2).dotProduct(v));
        value(() -> u.getNorm() + u.getL1Norm() + u.combine(2, 3, v).getLInfNorm());
        value(() -> StatUtils.variance(x) + StatUtils.sumSq(x) + StatUtils.product(x));
        value(() -> matrix.multiply(matrix).add(matrix).operate(rows[0]));
        value(() -> blocks.add(blocks).scalarMultiply(2).transpose().getFrobeniusNorm());
        value(() -> new LUDecomposition(matrix));
        value(() -> fourier.transform(Arrays.copyOf(x, 64), TransformType.FORWARD));
    }

    static void lucene() {
        FixedBitSet set = new FixedBitSet(longs.clone(), 64 * SIZE);
        FixedBitSet mask = new FixedBitSet(longs.clone(), 64 * SIZE);
        action(() -> { set.xor(mask); set.andNot(mask); set.or(mask); set.and(mask); });
        value(() -> set.cardinality() + set.hashCode() + FixedBitSet.unionCount(set, mask));
        value(() -> BitUtil.pop_xor(longs, moreLongs, 0, SIZE));
        value(() -> StringHelper.murmurhash3_x86_32(bytes, 0, bytes.length, 1));
        value(() -> new BytesRef(text).utf8ToString());
        value(() -> new BytesRef(bytes).compareTo(new BytesRef(bytes.clone())));
        for (int bits : new int[] {1, 4, 7, 8, 12, 16, 20}) {
            PackedInts.Format format = PackedInts.Format.PACKED;
            PackedInts.Decoder coder = PackedInts.getDecoder(format, PackedInts.VERSION_CURRENT, bits);
            action(() -> coder.decode(bytes, 0, moreInts, 0, SIZE / coder.byteValueCount()));
        }
    }

    static void zlib() {
        com.jcraft.jzlib.Adler32 adler = new com.jcraft.jzlib.Adler32();
        com.jcraft.jzlib.CRC32 crc = new com.jcraft.jzlib.CRC32();
        org.tukaani.xz.check.CRC64 crc64 = new org.tukaani.xz.check.CRC64();
        org.tukaani.xz.delta.DeltaEncoder delta = new org.tukaani.xz.delta.DeltaEncoder(3);
        action(() -> { adler.update(bytes, 0, 2000); crc.update(bytes, 0, 2000); });
        action(() -> { crc64.update(bytes); delta.encode(bytes, 0, SIZE, moreBytes); });
    }

    public static void main(String[] arguments) throws Exception {
        RANDOM.nextBytes(bytes);
        for (int i = 0; i < SIZE; i++) chars[i] = (char) ('a' + RANDOM.nextInt(25));
        text = new String(chars);
        Arrays.setAll(words, i -> text.substring(i, i + 12));
        jdk();
        codec();
        guava();
        lang();
        math();
        lucene();
        zlib();
        for (int job = 0; job < JOBS.size(); job += Integer.parseInt(arguments[1])) {
            for (int round = Integer.parseInt(arguments[0]); round > 0; round--) JOBS.get(job).call();
        }
    }
}
