import java.io.*;
import java.net.URI;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;
import java.util.zip.*;
import org.jacoco.cli.internal.core.analysis.*;
import org.jacoco.cli.internal.core.data.*;
import org.jacoco.cli.internal.core.internal.analysis.BundleCoverageImpl;
import org.jacoco.cli.internal.core.tools.ExecFileLoader;
import org.jacoco.cli.internal.report.IReportVisitor;
import org.jacoco.cli.internal.report.xml.XMLFormatter;

/**
 * Turns dumps into gzipped XML for renderer.py. Java 8, against JaCoCo's "nodeps" CLI jar.
 *
 * <p>Each input line holds file URIs: first the classes, then a dump and its report. Each gets a
 * line back: "error" and the cause, or "ok", how many of the classes the dump holds, and the names
 * of those that it holds in another build.
 */
public final class Renderer {
  private static final String[] APPLICATION_FOLDERS = {"BOOT-INF/classes/", "WEB-INF/classes/"};

  /** Every build of each class, by name, in the order given. */
  private final Map<String, List<Build>> classes = new LinkedHashMap<>();

  /** Each package's gzipped XML, by all that it depends on. */
  private Map<List<Object>, byte[]> packages = new HashMap<>();

  private ExecutionDataStore previous = new ExecutionDataStore();

  private static final class Build {
    byte[] bytes;
    long id;
    IClassCoverage coverage; // under the previous dump, or null
  }

  public static void main(String[] arguments) throws Exception {
    Renderer renderer = new Renderer();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    PrintStream output = new PrintStream(System.out, true, "UTF-8");
    for (String line; (line = input.readLine()) != null; ) {
      Path[] paths =
          Stream.of(line.split(" ")).map(uri -> Paths.get(URI.create(uri))).toArray(Path[]::new);
      try {
        boolean isFirst = renderer.classes.isEmpty();
        output.println("ok\t" + (isFirst ? renderer.load(paths) : renderer.render(paths)));
      } catch (IOException | RuntimeException error) {
        output.println("error\t" + describe(error).replaceAll("\\p{Cntrl}", " "));
      }
    }
  }

  private static String describe(Throwable error) {
    if (error instanceof EOFException) return "it is cut short";
    if (error instanceof NoSuchFileException) return error.getMessage() + " does not exist";
    if (error instanceof AccessDeniedException) return "no access to " + error.getMessage();
    String text = error.getMessage() == null ? error.toString() : error.getMessage();
    text = text.replaceFirst("\\.$", "");
    return error.getCause() == null ? text : text + ": " + describe(error.getCause());
  }

  private int load(Path[] paths) throws IOException {
    for (Path path : paths) {
      if (read(path) == 0) throw new IOException(path + " holds no class files");
    }
    return classes.size();
  }

  /** Returns how many class files there are. */
  private int read(Path path) throws IOException {
    if (Files.isDirectory(path)) return readFolder(path);
    if (Files.size(path) > 0 && !path.toString().endsWith(".class")) return readArchive(path);
    return add(Files.readAllBytes(path), path.toString());
  }

  private int readFolder(Path folder) throws IOException {
    List<String> names;
    try (Stream<Path> files = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
      names =
          files.filter(Files::isRegularFile)
              .map(file -> folder.relativize(file).toString().replace(File.separatorChar, '/'))
              .sorted()
              .collect(Collectors.toList());
    }
    List<String> chosen = applicationClasses(names);
    if (chosen.isEmpty()) {
      for (String name : names) if (name.matches(".*\\.[jw]ar")) chosen.add(name);
    }
    int count = 0;
    for (String name : chosen) count += read(folder.resolve(name));
    return count;
  }

  private int readArchive(Path path) throws IOException {
    try (ZipFile archive = new ZipFile(path.toFile())) {
      List<String> names = archive.stream().map(ZipEntry::getName).collect(Collectors.toList());
      int count = 0;
      for (String name : applicationClasses(names)) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream entry = archive.getInputStream(archive.getEntry(name))) {
          byte[] buffer = new byte[8192];
          for (int size; (size = entry.read(buffer)) >= 0; ) bytes.write(buffer, 0, size);
        }
        count += add(bytes.toByteArray(), path + "!" + name);
      }
      return count;
    } catch (ZipException error) {
      throw new IOException(path + " is not a readable jar or war", error);
    }
  }

  /** Leaves out a fat jar's launcher, and puts a multi-release jar's base classes first. */
  private static List<String> applicationClasses(List<String> names) {
    String root =
        Stream.of(APPLICATION_FOLDERS)
            .filter(folder -> names.stream().anyMatch(name -> name.startsWith(folder)))
            .findFirst()
            .orElse("");
    return names.stream()
        .filter(name -> name.startsWith(root) && name.endsWith(".class"))
        .sorted(Comparator.comparing(name -> name.contains("META-INF/versions/")))
        .collect(Collectors.toCollection(ArrayList::new));
  }

  private int add(byte[] bytes, String place) throws IOException {
    Build build = new Build();
    build.bytes = bytes;
    analyze(build, previous, place);
    if (build.coverage == null) return 0; // JaCoCo passes over synthetic classes and module-info
    build.id = build.coverage.getId();
    classes.computeIfAbsent(build.coverage.getName(), name -> new ArrayList<>()).add(build);
    return 1;
  }

  private static void analyze(Build build, ExecutionDataStore store, String place)
      throws IOException {
    new Analyzer(store, coverage -> build.coverage = coverage).analyzeClass(build.bytes, place);
  }

  private String render(Path[] dumpAndReport) throws IOException {
    ExecFileLoader dump = new ExecFileLoader();
    try (InputStream file = Files.newInputStream(dumpAndReport[0])) {
      dump.load(file);
    }
    List<SessionInfo> sessions = dump.getSessionInfoStore().getInfos();
    if (sessions.isEmpty()) throw new IOException("it is empty");
    ExecutionDataStore store = dump.getExecutionDataStore();
    forgetChanged(store);

    CoverageBuilder builder = new CoverageBuilder();
    StringBuilder mismatched = new StringBuilder();
    int matched = 0;
    for (Map.Entry<String, List<Build>> entry : classes.entrySet()) {
      Optional<Build> running =
          entry.getValue().stream().filter(build -> store.get(build.id) != null).findFirst();
      if (running.isPresent()) matched++;
      else if (store.contains(entry.getKey())) mismatched.append('\t').append(entry.getKey());
      Build build = running.orElse(entry.getValue().get(0));
      if (build.coverage == null) analyze(build, store, entry.getKey());
      builder.visitCoverage(build.coverage);
    }
    try (OutputStream file = Files.newOutputStream(dumpAndReport[1])) {
      write(builder.getBundle("JaCoCo Coverage Report"), sessions, file);
    }
    return matched + mismatched.toString();
  }

  /** A gzip file may be a row of members, so an unchanged package's is used again as it is. */
  private void write(IBundleCoverage bundle, List<SessionInfo> sessions, OutputStream file)
      throws IOException {
    BundleCoverageImpl totals = new BundleCoverageImpl(bundle.getName(), Collections.emptyList());
    totals.increment(bundle);
    String frame = xml(totals, sessions);
    int middle = frame.indexOf(frame.contains("<counter") ? "<counter" : "</report>");
    file.write(gzip(frame.substring(0, middle)));
    Map<List<Object>, byte[]> written = new HashMap<>();
    for (IPackageCoverage one : bundle.getPackages()) {
      List<Object> key = new ArrayList<>(one.getClasses());
      key.add(one.getInstructionCounter()); // which inlined Kotlin code raises from elsewhere
      byte[] member = packages.get(key);
      if (member == null) {
        String text = xml(new BundleCoverageImpl("", Collections.singleton(one)), sessions);
        int end = text.lastIndexOf("</package>") + "</package>".length();
        member = gzip(text.substring(text.indexOf("<package"), end));
      }
      written.put(key, member);
      file.write(member);
    }
    packages = written;
    file.write(gzip(frame.substring(middle)));
  }

  /** UTF-8, held as one character for each byte. */
  private static String xml(IBundleCoverage bundle, List<SessionInfo> sessions) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    IReportVisitor report = new XMLFormatter().createVisitor(bytes);
    report.visitInfo(sessions, Collections.emptyList());
    report.visitBundle(bundle, null);
    report.visitEnd();
    return bytes.toString("ISO-8859-1");
  }

  private static byte[] gzip(String text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes, 1 << 16)) {
      out.write(text.getBytes("ISO-8859-1"));
    }
    return bytes.toByteArray();
  }

  /**
   * Drops the analysis of changed classes. If any probe was lost it drops all, because JaCoCo
   * copies the hits of inlined Kotlin code into other classes.
   */
  private void forgetChanged(ExecutionDataStore store) {
    List<Build> builds = new ArrayList<>();
    classes.values().forEach(builds::addAll);
    boolean lost = false;
    for (Build build : builds) {
      BitSet before = hits(previous.get(build.id)), now = hits(store.get(build.id));
      if (!before.equals(now)) build.coverage = null;
      before.andNot(now);
      lost |= !before.isEmpty();
    }
    if (lost) builds.forEach(build -> build.coverage = null);
    previous = store;
  }

  private static BitSet hits(ExecutionData data) {
    BitSet hits = new BitSet();
    boolean[] probes = data == null ? new boolean[0] : data.getProbes();
    for (int probe = 0; probe < probes.length; probe++) hits.set(probe, probes[probe]);
    return hits;
  }
}
