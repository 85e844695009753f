// Starts a jar that holds its class path inside itself, in Spring Boot's layout.
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.jar.*;

public class Boot {
    public static void main(String[] arguments) throws Exception {
        JarFile outer = new JarFile(System.getProperty("java.class.path"));
        List<URL> path = new ArrayList<>();
        for (JarEntry entry : Collections.list(outer.entries())) {
            if (!entry.getName().endsWith(".jar")) continue;
            Path file = Files.createTempDirectory("boot").resolve("inner.jar");
            Files.copy(outer.getInputStream(entry), file);
            path.add(file.toUri().toURL());
        }
        String name = outer.getManifest().getMainAttributes().getValue("Start-Class");
        var main = new URLClassLoader(path.toArray(URL[]::new)).loadClass(name)
                       .getMethod("main", String[].class);
        main.setAccessible(true);
        main.invoke(null, (Object) arguments);
    }
}
