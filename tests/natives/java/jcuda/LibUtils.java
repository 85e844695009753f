// A stand-in with JCuda's naming, and its habit of reusing whatever was unpacked before.
package jcuda;

import java.io.*;
import java.nio.file.*;

public class LibUtils {
    public static String getJCudaVersion() { return "1.2.0"; }

    public static void loadLibrary(String base) {
        String name = base + "-linux-" + System.getProperty("os.arch").replace("amd64", "x86_64");
        try {
            System.loadLibrary(name);
        } catch (UnsatisfiedLinkError absent) {
            File file = new File(System.getProperty("java.io.tmpdir"), "lib" + name + ".so");
            try (InputStream in = LibUtils.class.getResourceAsStream("/lib/" + file.getName())) {
                if (in == null) throw absent;
                if (!file.exists()) Files.copy(in, file.toPath());
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
            System.load(file.getPath());
        }
    }
}
