import java.lang.management.ManagementFactory;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;

/**
 * Shapes in which a check might miss something. For each method of `Cases`, it prints the bytes that
 * the thread allocated in it once it was warm. Those called `scalar...` have a scalar loop that runs.
 * The tests keep the methods called `apart...` from being inlined.
 */
public class Awkward {
    static final RuntimeException READY = new RuntimeException();
    static int[] a = new int[200], b = new int[200], index = new int[200], none;
    static Object[] objects = new String[3];
    static Class<?> type = String.class;
    static Object kept;
    static int total;

    interface Shape { void draw(); }
    static class Good implements Shape { public void draw() { total++; } }
    static class Bad implements Shape { public void draw() { kept = new int[2]; } }
    static class Apart implements Shape {
        public void draw() { apartAllocates(); }
    }
    static class Sheep implements Cloneable {
        Object copy() {
            try { return clone(); } catch (CloneNotSupportedException e) { return null; }
        }
    }
    static class Mortal extends Sheep { protected void finalize() { total++; } }
    static final Shape[] INLINED = {new Good(), new Bad()}, CALLING = {new Good(), new Apart()};
    static final Sheep SHEEP = new Sheep();
    static final Mortal MORTAL = new Mortal();

    static void apartThrows(int i) { if (i % 8 == 0) throw READY; }
    static void apartAllocates() { kept = new int[2]; }
    static void apartTakes(int... values) { total += values.length; }
    static void apartLate(int i) { if (i < 0) kept = new int[2]; }
    static void apartGather() { gather(); }
    static void gather() { int[] x = a, y = b, z = index; for (int i = 0; i < x.length; i++) x[i] += y[z[i]]; }
    static void add() { int[] x = a; for (int i = 0; i < x.length; i++) x[i] += 3; }

    static class Cases {
        static void plain(int i) { add(); }
        static synchronized void locked(int i) { add(); }
        static void scratchObject(int i) { int[] pair = {i, 1}; total += pair[0] + pair[1]; }
        static void hashed(int i) { total += READY.hashCode(); }
        static void copied(int i) { System.arraycopy(a, 0, b, 0, i & 63); }
        static void idleCatch(int i) { try { apartThrows(1); } catch (RuntimeException e) { apartAllocates(); } }
        static void arrayInCatch(int i) { try { apartThrows(i); } catch (RuntimeException e) { kept = new int[2]; } }
        static void objectInCatch(int i) { try { apartThrows(i); } catch (RuntimeException e) { kept = new Object(); } }
        static void boxInCatch(int i) { try { apartThrows(i); } catch (RuntimeException e) { kept = i + 1000; } }
        static void cloneInCatch(int i) { try { apartThrows(i); } catch (RuntimeException e) { kept = a.clone(); } }
        static void callInCatch(int i) { try { apartThrows(i); } catch (RuntimeException e) { apartAllocates(); } }
        static void loopInCatch(int i) {
            try { apartThrows(i); } catch (RuntimeException e) { for (int n = 0; n < i % 64; n++) kept = new int[2]; }
        }
        static void arrayBeforeThrow(int i) { if (i % 8 == 0) { kept = new int[2]; throw READY; } }
        static void varargs(int i) { apartTakes(i, i); }
        static void boxing(int i) { kept = (long) i + 1000; }
        static void capturing(int i) { kept = (IntSupplier) () -> i; }
        static void concatenated(int i) { kept = "n" + i; }
        static void arrayClone(int i) { kept = objects.clone(); }
        static void objectClone(int i) { kept = SHEEP.copy(); }
        static void finalizedClone(int i) { if (i % 64 == 0) kept = MORTAL.copy(); }
        static void copyOf(int i) { kept = Arrays.copyOf(objects, 5); }
        static void reflected(int i) { kept = Array.newInstance(type, 2); }
        static void matrix(int i) { if (i % 64 == 0) kept = new int[i & 3][2]; }
        static void recursive(int i) { if (i % 4 == 0) kept = new int[2]; else recursive(i - 1); }
        static void bimorphic(int i) { INLINED[i % 64 == 0 ? 1 : 0].draw(); }
        static void bimorphicCall(int i) { CALLING[i % 64 == 0 ? 1 : 0].draw(); }
        static void implicit(int i) { try { total += (i % 8 == 0 ? none : a).length; } catch (RuntimeException e) { total++; } }
        static void lateImplicit(int i) { try { total += 7 / (i + 1); } catch (RuntimeException e) { total++; } }
        static void lateBranch(int i) { if (i < 0) kept = new int[2]; }
        static void lateInCallee(int i) { apartLate(i); }
        static void scalarInCatch(int i) { add(); try { apartThrows(i); } catch (RuntimeException e) { gather(); } }
        static void scalarCalledInCatch(int i) { add(); try { apartThrows(i); } catch (RuntimeException e) { apartGather(); } }
        static void scalarInFinally(int i) { add(); boolean ok = false; try { apartThrows(i); ok = true; } finally { if (!ok) gather(); } }
        static void scalarCountdownInCatch(int i) {
            add();
            try { apartThrows(i); } catch (RuntimeException e) { for (int n = i | 1; n != 0; n >>>= 1) total += n; }
        }
        static void scalarBeforeThrow(int i) { add(); if (i % 8 == 0) { apartGather(); throw READY; } }
        static void scalarInSwitch(int i) {
            switch (i % 20) {
                case 0: total += 2; break; case 1: total *= 3; break; case 2: total ^= 5; break;
                case 3: total -= 7; break; case 4: total |= 9; break; case 5: total <<= 1; break;
                case 6: gather(); break; case 7: total >>= 1; break; case 8: total *= 11; break;
                case 9: total *= 13; break; case 10: total *= 17; break; case 11: total *= 19; break;
                case 12: total *= 23; break; case 13: total *= 29; break; case 14: total *= 31; break;
                case 15: total *= 37; break; case 16: total *= 41; break; case 17: total *= 43; break;
                case 18: total *= 47; break; default: add();
            }
        }
        static void scalarSecondHalf(int i) {
            int[] x = a, y = b, z = index;
            int n = 0;
            for (; n < x.length / 2; n++) x[n] += 3;
            for (; n < x.length; n++) x[n] += y[z[n]];
        }
        static void scalarFromRounded(int i) {
            int[] x = a, y = b;
            add();
            for (int n = index[0] & ~7; n < x.length - 1; n++) y[n + 1] = y[n] * 3 + x[n];
        }
        static void scalarLongLoop(int i) { add(); for (long n = 0; n < a.length; n++) total = total * 31 + (int) n; }
        static void scalarSearch(int i) { add(); int[] x = b; int n = 0; while (n < x.length && x[n] != -5) n++; total += n; }
        static void scalarAroundCopy(int i) { add(); for (int n = 0; n < (i & 15); n++) System.arraycopy(a, n, b, n, 4); }
        static void scalarRecursive(int i) { add(); for (int n = 0; n < (i & 3); n++) scalarRecursive(0); gather(); }
        static void scalarLate(int i) { add(); if (i < 0) gather(); }
        static void scalarOnce(int i) {
            int[] x = a;
            for (int n = 0; n < i; n++) for (int k = 0; k < x.length; k++) x[k] += 3;
            gather();
        }
    }

    static void repeat(IntConsumer body, int from, int to) {
        for (int i = from; i < to; i++) {
            try { body.accept(i); } catch (RuntimeException e) { total++; }
        }
    }

    /** The last calls have negative numbers, which the warm-up never saw. */
    static void measure(String name, IntConsumer body) {
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long id = Thread.currentThread().getId();
        int from = name.startsWith("late") || name.endsWith("Late") ? -2 : 0;
        repeat(body, 0, 30_000);
        long first = threads.getThreadAllocatedBytes(id), before = threads.getThreadAllocatedBytes(id);
        repeat(body, from, 200);
        long after = threads.getThreadAllocatedBytes(id);
        System.out.println("allocated " + name + " " + (after - before - (before - first)));
    }

    public static void main(String[] args) {
        Cases.scalarOnce(5_000);
        measure("warm-up", i -> total++);
        measure("plain", Cases::plain);
        measure("locked", Cases::locked);
        measure("scratchObject", Cases::scratchObject);
        measure("hashed", Cases::hashed);
        measure("copied", Cases::copied);
        measure("idleCatch", Cases::idleCatch);
        measure("arrayInCatch", Cases::arrayInCatch);
        measure("objectInCatch", Cases::objectInCatch);
        measure("boxInCatch", Cases::boxInCatch);
        measure("cloneInCatch", Cases::cloneInCatch);
        measure("callInCatch", Cases::callInCatch);
        measure("loopInCatch", Cases::loopInCatch);
        measure("arrayBeforeThrow", Cases::arrayBeforeThrow);
        measure("varargs", Cases::varargs);
        measure("boxing", Cases::boxing);
        measure("capturing", Cases::capturing);
        measure("concatenated", Cases::concatenated);
        measure("arrayClone", Cases::arrayClone);
        measure("objectClone", Cases::objectClone);
        measure("finalizedClone", Cases::finalizedClone);
        measure("copyOf", Cases::copyOf);
        measure("reflected", Cases::reflected);
        measure("matrix", Cases::matrix);
        measure("recursive", Cases::recursive);
        measure("bimorphic", Cases::bimorphic);
        measure("bimorphicCall", Cases::bimorphicCall);
        measure("implicit", Cases::implicit);
        measure("lateImplicit", Cases::lateImplicit);
        measure("lateBranch", Cases::lateBranch);
        measure("lateInCallee", Cases::lateInCallee);
        measure("scalarInCatch", Cases::scalarInCatch);
        measure("scalarCalledInCatch", Cases::scalarCalledInCatch);
        measure("scalarInFinally", Cases::scalarInFinally);
        measure("scalarCountdownInCatch", Cases::scalarCountdownInCatch);
        measure("scalarBeforeThrow", Cases::scalarBeforeThrow);
        measure("scalarInSwitch", Cases::scalarInSwitch);
        measure("scalarSecondHalf", Cases::scalarSecondHalf);
        measure("scalarFromRounded", Cases::scalarFromRounded);
        measure("scalarLongLoop", Cases::scalarLongLoop);
        measure("scalarSearch", Cases::scalarSearch);
        measure("scalarAroundCopy", Cases::scalarAroundCopy);
        measure("scalarRecursive", Cases::scalarRecursive);
        measure("scalarLate", Cases::scalarLate);
    }
}
