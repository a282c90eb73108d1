package outside;

import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.io.NumberOutput;
import com.google.common.base.Utf8;
import com.google.common.collect.ImmutableMap;
import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import com.google.common.math.LongMath;
import com.google.common.primitives.Ints;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntArrays;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Method;
import java.util.Random;
import org.apache.commons.codec.binary.Hex;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.commons.codec.digest.PureJavaCrc32;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.commons.math3.linear.ArrayRealVector;
import org.apache.commons.math3.stat.descriptive.SummaryStatistics;
import org.apache.commons.math3.util.FastMath;
import org.apache.commons.math3.util.MathArrays;
import org.bouncycastle.math.raw.Nat;
import org.bouncycastle.util.Bytes;
import org.ejml.data.DMatrixRMaj;
import org.ejml.data.FMatrixRMaj;
import org.ejml.dense.row.CommonOps_DDRM;
import org.ejml.dense.row.CommonOps_FDRM;
import org.joda.time.DateTime;
import org.joda.time.DateTimeZone;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Each benchmark calls one method of a library. `main` gives the CPU time of those named. */
@State(Scope.Thread)
public class Libraries {
    static final int SIZE = 1024;

    final Random random = new Random(1);
    final double[] first = random.doubles(SIZE).toArray(), second = random.doubles(SIZE).toArray();
    final int[] ints = random.ints(SIZE, 0, 1 << 20).toArray(), moreInts = ints.clone();
    final int[] sorted = random.ints(SIZE, 0, 1 << 20).sorted().toArray();
    final byte[] bytes = new byte[SIZE], moreBytes = new byte[SIZE];
    final char[] digits = "123456789".toCharArray(), room = new char[20];
    final String text = "The quick brown fox jumps over the lazy dog. ".repeat(4);
    final DMatrixRMaj left = new DMatrixRMaj(32, 32, true, first), right = left.copy();
    final DMatrixRMaj product = left.copy();
    final FMatrixRMaj floats = new FMatrixRMaj(32, 32), moreFloats = floats.copy();
    final FMatrixRMaj wide = new FMatrixRMaj(4, 256), wideProduct = wide.copy();
    final FMatrixRMaj small = new FMatrixRMaj(4, 4);
    final ArrayRealVector vector = new ArrayRealVector(first);
    final SummaryStatistics statistics = new SummaryStatistics();
    final PureJavaCrc32 crc = new PureJavaCrc32();
    final Int2IntOpenHashMap map = new Int2IntOpenHashMap(ints, moreInts);
    final IntArrayList list = new IntArrayList(ints);
    final ImmutableMap<String, String> words = ImmutableMap.of("a", "b", "c", "d", "e", "f");
    final BloomFilter<CharSequence> filter = BloomFilter.create(Funnels.unencodedCharsFunnel(), 99);
    final DateTime date = new DateTime(1_700_000_000_000L, DateTimeZone.UTC);
    String key = "c", notANumber = "twelve";
    double one = 1;
    int next;

    int anyInt() { return ints[next++ & (SIZE - 1)]; }

    @Benchmark public Object ebeAdd() { return MathArrays.ebeAdd(first, second); }
    @Benchmark public void scaleInPlace() { MathArrays.scaleInPlace(one, first); }
    @Benchmark public double distance() { return MathArrays.distance(first, second); }
    @Benchmark public double dotProduct() { return vector.dotProduct(vector); }
    @Benchmark public void addEquals() { CommonOps_FDRM.addEquals(floats, moreFloats); }
    @Benchmark public Object elementMult() { return CommonOps_DDRM.elementMult(left, right, product); }
    @Benchmark public double elementSum() { return CommonOps_DDRM.elementSum(left); }
    @Benchmark public Object mult() { return CommonOps_FDRM.mult(small, wide, wideProduct); }
    @Benchmark public void xorTo() { Bytes.xorTo(SIZE, bytes, moreBytes); }
    @Benchmark public int addTo() { return Nat.addTo(SIZE, ints, moreInts); }
    @Benchmark public int max() { return Ints.max(ints); }
    @Benchmark public void reverse() { ArrayUtils.reverse(moreInts); }
    @Benchmark public int hash32x86() { return MurmurHash3.hash32x86(bytes, 0, SIZE, 7); }
    @Benchmark public void update() { crc.update(bytes, 0, SIZE); }
    @Benchmark public int indexOf() { return list.indexOf(-1); }

    @Benchmark public double exp() { return FastMath.exp(first[next++ & (SIZE - 1)]); }
    @Benchmark public void addValue() { statistics.addValue(anyInt()); }
    @Benchmark public Object encodeHex() { return Hex.encodeHex(bytes); }
    @Benchmark public int encodedLength() { return Utf8.encodedLength(text); }
    @Benchmark public long gcd() { return LongMath.gcd(anyInt(), 360_360); }
    @Benchmark public boolean mightContain() { return filter.mightContain(key); }
    @Benchmark public Object getOrDefault() { return words.getOrDefault(key, key); }
    @Benchmark public int get() { return map.get(anyInt()); }
    @Benchmark public int binarySearch() { return IntArrays.binarySearch(sorted, anyInt()); }
    @Benchmark public int countMatches() { return StringUtils.countMatches(text, 'o'); }
    @Benchmark public Object split() { return StringUtils.split(text, ' '); }
    @Benchmark public int toInt() { return NumberUtils.toInt(notANumber, 0); }
    @Benchmark public int parseInt() { return NumberInput.parseInt(digits, 0, 9); }
    @Benchmark public int outputInt() { return NumberOutput.outputInt(anyInt(), room, 0); }
    @Benchmark public Object plusMonths() { return date.plusMonths(anyInt() & 63); }

    public static void main(String[] names) throws Exception {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        for (String name : names) {
            Libraries state = new Libraries();
            Method method = Libraries.class.getMethod(name);
            long best = Long.MAX_VALUE;
            for (int round = 0; round < 12; round++) {
                long start = threads.getCurrentThreadCpuTime();
                for (int call = 0; call < 10_000; call++) {
                    method.invoke(state);
                }
                best = Math.min(best, threads.getCurrentThreadCpuTime() - start);
            }
            System.out.println(name + " " + best / 10_000);
        }
    }
}
