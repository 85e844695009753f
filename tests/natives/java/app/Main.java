// The ways in which programs come to load libsolver.so. Each class with a main method is one.
package app;

import java.util.function.IntSupplier;

class Solver {
    static { System.loadLibrary("solver"); }
    static native int solve();
    static native int tune();
}

public class Main {
    static void finish(int answer) { System.out.println(answer == 42 ? "done" : "wrong"); }

    public static void main(String[] arguments) {
        if (arguments.length > 9) return;
        finish(Solver.solve());
    }
}

class Looping {
    public static void main(String[] arguments) {
        for (int step = 0; step < 1; step++) Main.finish(Solver.solve());
    }
}

class Referring {
    public static void main(String[] arguments) {
        IntSupplier solver = Solver::solve;
        Main.finish(solver.getAsInt());
    }
}

class Reflecting {
    public static void main(String[] arguments) throws Exception {
        Class.forName("app.Solver");
        Main.finish(42);
    }
}

class Idle {
    public static void main(String[] arguments) { Main.finish(42); }
}

class Choosing {
    public static void main(String[] arguments) {
        if (arguments.length > 0) System.loadLibrary("solver");
        Main.finish(42);
    }
}

class Tolerant {
    static boolean isLoaded;
    static {
        try {
            System.loadLibrary("solver");
            isLoaded = true;
        } catch (UnsatisfiedLinkError error) {
            System.out.println("going on without it");
        }
    }
    static native int solve();

    static int solveIfPossible() {
        if (!isLoaded) return 42;
        return solve();
    }

    public static void main(String[] arguments) { Main.finish(solveIfPossible()); }
}

class Careless {
    public static void main(String[] arguments) { Main.finish(Tolerant.solve()); }
}

class Guessing {
    static native int solve();

    public static void main(String[] arguments) {
        try {
            System.loadLibrary("solver64");
        } catch (UnsatisfiedLinkError absent) {
            if (arguments.length > 0) System.load(arguments[0]);
            else System.loadLibrary("solver");
        }
        Main.finish(solve());
    }
}

class Mangled_é {
    static class Inner {
        static native int add_up(int[] values, String unit);
        static native int add_up(long value);
    }
}

class Overloading {
    public static void main(String[] arguments) {
        System.loadLibrary("solver");
        Main.finish(Mangled_é.Inner.add_up(null, null) + Mangled_é.Inner.add_up(0));
    }
}

class Unpacking {
    public static void main(String[] arguments) { Main.finish(vendor.Codec.encode()); }
}

class WithJavaCpp {
    public static void main(String[] arguments) { Main.finish(vendor.sums.dot()); }
}

class WithJCuda {
    public static void main(String[] arguments) {
        Main.finish(42 + jcuda.driver.JCudaDriver.cuInitNative(0));
    }
}
