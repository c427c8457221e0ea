// The program that Node runs.
//
//     main.mjs describe BUNDLE NAME…     says what the exports and the named targets are
//     main.mjs serve BUNDLE TARGET       answers inputs, in the frames of `side/src/process/frames.rs`
//
// Requests and answers have descriptors of their own, so nothing that the user's code reads or
// prints can get among them.

import { readFileSync, readSync, writeSync } from "node:fs";
import { Ending, Halt, Reader, Writer } from "./bytes.mjs";
import { Caller } from "./calls.mjs";
import * as counters from "./counters.mjs";
import { Loader } from "./loader.mjs";
import * as operands from "./operands.mjs";
import { definitions, runtime } from "./runtime.mjs";
import { describe, findTarget, publicCallables } from "./targets.mjs";

const REQUESTS = 3;
const ANSWERS = 4;
const Flag = Object.freeze({ Trace: 1, Probe: 2, Facets: 4, Fresh: 8, AtOnce: 16, OtherNull: 32 });
/** How long answers may be held back, in milliseconds. */
const LONGEST_HOLD = 5;
/** A mutant's loading may pass this many times the probes of the real code's, and some more. */
const LOADING_FUEL = { factor: 100, extra: 10_000 };

const [mode, bundlePath, ...rest] = process.argv.slice(2);
// The user's code must not take these for its own arguments.
process.argv.length = 2;
const bundle = JSON.parse(readFileSync(bundlePath, "utf8"));
const ownGlobals = new Set(Reflect.ownKeys(globalThis));
const out = new Writer();

function flush() {
  for (let written = 0; written < out.length; ) {
    written += writeSync(ANSWERS, out.bytes, written, out.length - written);
  }
  out.length = 0;
}

/**
 * Runs the user's files from the start.
 * @param {number} fuel
 */
async function load(fuel) {
  for (const key of Reflect.ownKeys(globalThis)) {
    if (!ownGlobals.has(key)) Reflect.deleteProperty(globalThis, key);
  }
  const loader = new Loader(bundle.files);
  Error.stackTraceLimit = 10;
  counters.beginLoading(fuel);
  try {
    return { exports: await loader.load(), unbundled: loader.unbundled };
  } finally {
    counters.endLoading();
    // Nobody reads the stack of a call's error, and taking it costs more than most calls.
    Error.stackTraceLimit = 0;
  }
}

/** @param {any} error */
function explain(error) {
  if (error instanceof Halt) return error.message;
  const isOurs = (/** @type {string} */ line) => /^\s+at /.test(line) && !bundle.files.some((it) => line.includes(it.path));
  const lines = String(error?.stack ?? error).split("\n");
  return lines.filter((line) => !isOurs(line) && !line.includes("$tf")).join("\n");
}

/** @param {string[]} names */
async function describeAll(names) {
  let answer;
  try {
    const { exports, unbundled } = await load(0);
    answer = {
      Ok: {
        exports: publicCallables(exports).map(([name, value]) => [name, describe(value)]),
        targets: names.map((name) => describe(findTarget(exports, name).value)),
        private_names: Object.keys(definitions.get(0) ?? {}),
        unbundled,
      },
    };
  } catch (error) {
    answer = { Err: explain(error) };
  }
  writeSync(ANSWERS, JSON.stringify(answer));
}

/** Reads requests as they come, and knows whether another is already here. */
class Requests {
  reader = new Reader(Buffer.allocUnsafeSlow(1 << 16));
  /** Where the current request ends, and where the bytes that have come do. */
  end = 0;
  #filled = 0;

  /** Moves to the next request, if all of it is here. */
  next() {
    const { reader } = this;
    if (this.#filled - this.end < 4) return false;
    reader.at = this.end;
    const length = reader.u32();
    if (reader.at + length > this.#filled) return false;
    this.end = reader.at + length;
    return true;
  }

  /** Waits for more bytes. It gives false once twinfuzz has gone. */
  receive() {
    const { reader } = this;
    const kept = this.#filled - this.end;
    const bytes = kept === reader.bytes.length ? Buffer.allocUnsafeSlow(2 * kept) : reader.bytes;
    reader.bytes.copy(bytes, 0, this.end, this.#filled);
    const count = readSync(REQUESTS, bytes, kept, bytes.length - kept, null);
    reader.bytes = bytes;
    this.end = 0;
    this.#filled = kept + count;
    return count > 0;
  }
}

/**
 * Writes the parts of an answer that follow its outcome.
 * @param {string} message
 * @param {number} flags
 * @param {number[]} makers
 */
function writeFeedback(message, flags, makers) {
  out.text(message);
  const edges = out.openBlob();
  counters.writeEdges(out);
  out.closeBlob(edges);
  const probes = out.openBlob();
  if (flags & Flag.Probe) counters.writeProbes(out, makers);
  out.closeBlob(probes);
  if (flags & Flag.Trace) {
    out.blob(operands.log.since());
    operands.clear();
  } else {
    out.u32(0);
  }
}

/** @param {string} targetPath */
async function serve(targetPath) {
  const { name, signature, makers } = JSON.parse(readFileSync(targetPath, "utf8"));
  const requests = new Requests();
  const { reader } = requests;
  const caller = new Caller(reader, out, bundle, signature);
  let target = findTarget((await load(0)).exports, name);
  const loadingFuel = LOADING_FUEL.factor * counters.fuelSpent() + LOADING_FUEL.extra;
  out.text("ready options");
  flush();
  while (requests.receive()) {
    let flushed = performance.now();
    while (requests.next()) {
      const [flags, mutant, fuel, watch] = [reader.u32(), reader.u32(), reader.integer(), reader.u32()];
      reader.skip(4);
      if (flags & Flag.Fresh || mutant !== runtime.on) {
        runtime.on = mutant;
        target = await load(mutant && loadingFuel).then(
          ({ exports }) => findTarget(exports, name),
          (error) => new Halt(Ending.Crash, `it failed to load: ${explain(error)}`),
        );
      }
      const frame = out.openBlob();
      const spent = out.extend(8);
      const outcome = out.openBlob();
      runtime.tracing = (flags & Flag.Trace) !== 0;
      caller.wantsFacets = (flags & Flag.Facets) !== 0;
      caller.decoder.prefersNull = (flags & Flag.OtherNull) !== 0;
      counters.beginCall(fuel);
      const waiting = target instanceof Halt ? caller.halted(target) : caller.run(target, watch, requests.end);
      if (waiting) await waiting;
      runtime.tracing = false;
      out.closeBlob(outcome);
      out.bytes.writeDoubleLE(counters.fuelSpent(), spent);
      writeFeedback(caller.message, flags, makers);
      out.closeBlob(frame);
      if (flags & Flag.AtOnce || performance.now() - flushed > LONGEST_HOLD) {
        flush();
        flushed = performance.now();
      }
    }
    flush();
    // What the calls left to do later must not pile up.
    counters.beginCall(0);
    await null;
  }
}

// A promise that nobody waits for is no part of an outcome, and must not end a later call.
process.on("unhandledRejection", () => {});
// Node would otherwise end when a call waits for a promise that never settles, which is a hang.
setInterval(() => {}, 2 ** 30);
counters.prepare(bundle.probe_count, bundle.reads);
try {
  await (mode === "describe" ? describeAll(rest) : serve(rest[0]));
} catch (error) {
  writeSync(2, explain(error));
  process.reallyExit(1);
}
process.reallyExit(0);
