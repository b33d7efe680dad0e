// Hands V8's counters to restmeter's hub, from each of the API's processes and worker threads.
// NODE_OPTIONS loads it first, since V8 counts only in code that is compiled after it is asked to.
"use strict";

const crypto = require("crypto");
const fs = require("fs");
const net = require("net");
const path = require("path");
const { fileURLToPath } = require("url");

const PACKAGE_MANAGER = /^(np[mx](-cli)?|yarn(pkg|-[\d.]+)?|pnp[mx]|corepack)(\.[cm]?js)?$/;

function start(settings) {
  const session = new (require("inspector").Session)();
  session.connect();
  const scripts = new Map(); // by V8's id: its path and digest, or null if it is a dependency

  // A session of a thread's own inspector answers before `post` returns.
  function post(method, parameters) {
    let result, failure;
    session.post(method, parameters, (error, value) => ([failure, result] = [error, value]));
    if (failure) throw failure;
    return result;
  }

  function isOwn(file) {
    const root = settings.roots.find((each) => file === each || file.startsWith(each + path.sep));
    return !file.slice(root ? root.length : 0).split(path.sep).includes("node_modules");
  }

  // The text that V8 compiled. A loader such as tsx makes it differ from the file's.
  function sourceOf(file, { scriptId, functions }) {
    const text = fs.readFileSync(file, "utf8");
    const length = functions[0].ranges[0].endOffset;
    const same = [text, text.replace(/^\uFEFF/, "")].find((each) => each.length === length);
    if (same !== undefined) return same;
    post("Debugger.enable"); // and never disabled, which would wipe the counters
    post("Debugger.setSkipAllPauses", { skip: true });
    return post("Debugger.getScriptSource", { scriptId }).scriptSource;
  }

  function introduce(script) {
    scripts.set(script.scriptId, null);
    try {
      const file = script.url.startsWith("file:") ? fileURLToPath(script.url) : script.url;
      if (!path.isAbsolute(file) || !isOwn(file) || file === __filename) return null;
      const source = sourceOf(file, script);
      const digest = crypto.createHash("sha256").update(source).digest("hex").slice(0, 16);
      scripts.set(script.scriptId, { path: file, digest });
      return { path: file, digest, source };
    } catch {
      return null; // no file is behind it
    }
  }

  function take() {
    const taken = [];
    for (const script of post("Profiler.takePreciseCoverage").result) {
      const known = scripts.has(script.scriptId) ? scripts.get(script.scriptId) : introduce(script);
      if (!known) continue;
      const functions = script.functions.map((each) => [
        each.functionName,
        each.isBlockCoverage,
        each.ranges.map((range) => [range.startOffset, range.endOffset, range.count]),
      ]);
      taken.push({ ...known, functions });
    }
    return JSON.stringify(taken.length ? { scripts: taken } : {}) + "\n";
  }

  post("Profiler.enable");
  post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });

  const hub = net.connect(settings.port, "127.0.0.1").setNoDelay().unref();
  let isGreeted = false;
  hub.write(JSON.stringify({ mailbox: settings.mailbox }) + "\n");
  hub.on("error", () => {}); // the recording is over
  hub.on("data", (data) => {
    for (const byte of data) {
      if (byte !== 10) continue;
      if (isGreeted) hub.write(take());
      isGreeted = true;
    }
  });

  process.on("exit", () => {
    const file = path.join(settings.mailbox, crypto.randomBytes(8).toString("hex"));
    try {
      fs.writeFileSync(file, take());
      fs.renameSync(file, file + ".json");
    } catch {} // likewise
  });
}

if (process.env.RESTMETER_COVERAGE && !PACKAGE_MANAGER.test(path.basename(process.argv[1] || ""))) {
  try {
    start(JSON.parse(process.env.RESTMETER_COVERAGE));
  } catch (error) {
    console.error(`restmeter: ${process.execPath} cannot be measured: ${error.message}`);
  }
}
