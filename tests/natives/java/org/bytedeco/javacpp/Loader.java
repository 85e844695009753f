// A stand-in with JavaCPP's naming: PACKAGE/linux-ARCH/libjniCLASS.so, and what that needs beside it.
package org.bytedeco.javacpp;

import java.io.*;
import java.nio.file.*;

public class Loader {
    public static void load(Class<?> owner) {
        String platform = "linux-" + System.getProperty("os.arch").replace("amd64", "x86_64");
        for (String prefix : new String[] {"lib", "libjni"}) {
            String name = prefix + owner.getSimpleName() + ".so";
            try (InputStream in = owner.getResourceAsStream(platform + "/" + name)) {
                if (in == null) continue;
                Path file = Files.createTempDirectory("javacpp").resolve(name);
                Files.copy(in, file);
                System.load(file.toString());
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        }
    }
}
