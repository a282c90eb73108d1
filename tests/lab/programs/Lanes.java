import jdk.incubator.vector.*;

/** Vector API loops. Run with --add-modules jdk.incubator.vector. */
public class Lanes {
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    static VectorSpecies<Integer> notFinal = INTS;

    /** No CPU divides ints in vectors, so this falls back to objects. */
    static void divide(int[] a) {
        for (int i = 0; i < INTS.loopBound(a.length); i += INTS.length()) {
            IntVector.fromArray(INTS, a, i).div(7).intoArray(a, i);
        }
    }

    /** So does code whose species is no constant. */
    static void anySpecies(int[] a) {
        for (int i = 0; i < notFinal.loopBound(a.length); i += notFinal.length()) {
            IntVector.fromArray(notFinal, a, i).add(7).intoArray(a, i);
        }
    }

    /** Two Java loops that share a counter. */
    static void withTail(int[] a) {
        int i = 0;
        for (; i < INTS.loopBound(a.length); i += INTS.length()) {
            IntVector.fromArray(INTS, a, i).add(7).intoArray(a, i);
        }
        for (; i < a.length; i++) a[i] /= a.length;
    }

    static float sumAtEnd(float[] a) {
        FloatVector totals = FloatVector.zero(FLOATS);
        for (int i = 0; i < FLOATS.loopBound(a.length); i += FLOATS.length()) {
            totals = totals.add(FloatVector.fromArray(FLOATS, a, i));
        }
        return totals.reduceLanes(VectorOperators.ADD);
    }

    public static void main(String[] arguments) {
        int[] ints = new int[1027];
        float[] floats = new float[1024];
        for (int round = 0; round < 6000; round++) {
            divide(ints);
            anySpecies(ints);
            withTail(ints);
            sumAtEnd(floats);
        }
    }
}
