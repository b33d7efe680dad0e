import java.io.*;
import java.net.URI;
import java.nio.file.*;
import java.util.*;
import java.util.zip.*;
import org.jacoco.cli.internal.core.analysis.*;
import org.jacoco.cli.internal.core.data.*;
import org.jacoco.cli.internal.core.internal.analysis.BundleCoverageImpl;
import org.jacoco.cli.internal.core.tools.ExecFileLoader;
import org.jacoco.cli.internal.report.IReportVisitor;
import org.jacoco.cli.internal.report.xml.XMLFormatter;

/**
 * Analyses dumps for renderer.py. Java 8, against JaCoCo's "nodeps" CLI jar.
 *
 * <p>Each input line is a command and its arguments, apart by spaces. It gets one line back, with
 * fields apart by tabs: "error" and the cause, or "ok" and what the command's method returns.
 */
public final class Renderer {
  /** Every build of each class, by name, in the order given. */
  private final Map<String, List<Build>> classes = new LinkedHashMap<>();

  /** Each package's gzipped XML, by all that it depends on. */
  private Map<List<Object>, byte[]> packages = new HashMap<>();

  private ExecutionDataStore previous = new ExecutionDataStore();

  private static final class Build {
    byte[] bytes;
    long id;
    String source; // the path of its source file, as reports give it
    IClassCoverage coverage; // under the previous dump, or null
  }

  public static void main(String[] arguments) throws Exception {
    Renderer renderer = new Renderer();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    PrintStream output = new PrintStream(System.out, true, "UTF-8");
    for (String line; (line = input.readLine()) != null; ) {
      try {
        output.println("ok\t" + renderer.obey(line.split(" ")));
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

  private String obey(String[] words) throws IOException {
    switch (words[0]) {
      case "load":
        return load(path(words[1]));
      case "drop":
        return drop(new String(Base64.getDecoder().decode(words[1]), "UTF-8").split("\t"));
      case "covered":
        return covered(Base64.getDecoder().decode(words[1]));
      default:
        return render(path(words[1]), path(words[2]));
    }
  }

  private static Path path(String uri) {
    return Paths.get(URI.create(uri));
  }

  /** Takes in an archive whose entries are all class files. Returns their source files. */
  private String load(Path archive) throws IOException {
    Set<String> sources = new LinkedHashSet<>();
    try (ZipInputStream entries =
        new ZipInputStream(new BufferedInputStream(Files.newInputStream(archive)))) {
      byte[] buffer = new byte[8192];
      for (ZipEntry entry; (entry = entries.getNextEntry()) != null; ) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (int size; (size = entries.read(buffer)) >= 0; ) bytes.write(buffer, 0, size);
        Build build = new Build();
        build.bytes = bytes.toByteArray();
        analyze(build, previous, entry.getName().split(" ", 2)[1]);
        if (build.coverage == null) continue; // JaCoCo passes over synthetic ones and module-info
        build.id = build.coverage.getId();
        sources.add(build.source = sourceOf(build.coverage));
        classes.computeIfAbsent(build.coverage.getName(), name -> new ArrayList<>()).add(build);
      }
    }
    return String.join("\t", sources);
  }

  private static String sourceOf(IClassCoverage coverage) {
    String file = coverage.getSourceFileName(), folder = coverage.getPackageName();
    if (file == null) return coverage.getName().replaceFirst("\\$.*", "") + ".java";
    return folder.isEmpty() ? file : folder + "/" + file;
  }

  /** Forgets the classes of these source files. */
  private String drop(String[] sources) {
    Set<String> dropped = new HashSet<>(Arrays.asList(sources));
    classes.values().removeIf(builds -> dropped.contains(builds.get(0).source));
    return "";
  }

  /**
   * What a dump of one class covers. Returns the source file, then LINE:BRANCHES for each line, and
   * then LINE:NAME for each method. For a class that does not count, it returns nothing.
   */
  private String covered(byte[] dump) throws IOException {
    ExecFileLoader loader = new ExecFileLoader();
    loader.load(new ByteArrayInputStream(dump));
    ExecutionDataStore store = loader.getExecutionDataStore();
    ExecutionData data = store.getContents().iterator().next();
    for (Build known : classes.getOrDefault(data.getName(), Collections.emptyList())) {
      if (known.id != data.getId()) continue;
      Build build = new Build();
      build.bytes = known.bytes;
      analyze(build, store, data.getName());
      IClassCoverage coverage = build.coverage;
      StringBuilder text = new StringBuilder(known.source).append('\t');
      for (int number = coverage.getFirstLine(); number <= coverage.getLastLine(); number++) {
        ILine line = coverage.getLine(number);
        if (line.getInstructionCounter().getCoveredCount() == 0) continue;
        text.append(number).append(':').append(line.getBranchCounter().getCoveredCount());
        text.append(' ');
      }
      String owner = data.getName().substring(data.getName().lastIndexOf('/') + 1);
      for (IMethodCoverage method : coverage.getMethods()) {
        if (method.getMethodCounter().getCoveredCount() == 0) continue;
        text.append('\t').append(Math.max(0, method.getFirstLine())).append(':').append(owner);
        text.append('.').append(method.getName()).append(method.getDesc());
      }
      return text.toString();
    }
    return "";
  }

  private static void analyze(Build build, ExecutionDataStore store, String place)
      throws IOException {
    new Analyzer(store, coverage -> build.coverage = coverage).analyzeClass(build.bytes, place);
  }

  /**
   * Writes a dump's report, gzipped. Returns how many of the classes the dump holds, and the names
   * of those that it holds in another build.
   */
  private String render(Path source, Path report) throws IOException {
    ExecFileLoader dump = new ExecFileLoader();
    try (InputStream file = Files.newInputStream(source)) {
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
    try (OutputStream file = Files.newOutputStream(report)) {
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
