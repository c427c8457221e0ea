// Counts the probes that a call passes, and stops a call that has used up its fuel.
//
// What runs on loading belongs to no input. It is noted for the top-level statement that ran it,
// and counts as reached by each call that reads what the statement made.

import { Ending, Halt } from "./bytes.mjs";

const OUT_OF_FUEL = new Halt(Ending.Timeout, "it ran out of fuel");
const MOST_HITS = 255;

let counts = new Uint32Array(0);
/** The probes whose count is not zero, so that a large library costs a small call nothing. */
let touched = new Uint32Array(0);
let touchedCount = 0;
let spent = 0;
let limit = Infinity;
/** @type {Record<number, number[] | undefined>} The statements that the code at a probe reads. */
let reads = {};
/** @type {Map<number, Set<number>>} The probes that each statement passed on loading. */
const passedOnLoading = new Map();
/** The probe of the top-level statement that is running, or 0. */
let statement = 0;
let isLoading = false;

/**
 * @param {number} probeCount
 * @param {Record<number, number[]>} readStatements
 */
export function prepare(probeCount, readStatements) {
  counts = new Uint32Array(probeCount);
  touched = new Uint32Array(probeCount);
  reads = readStatements;
}

/** @param {number} probe */
export function hit(probe) {
  if (counts[probe]++ === 0) {
    touched[touchedCount++] = probe;
  }
  // If the user's code catches this, the next probe throws it again.
  if (++spent > limit) {
    throw OUT_OF_FUEL;
  }
}

export function clearHits() {
  while (touchedCount > 0) {
    counts[touched[--touchedCount]] = 0;
  }
}

/** @param {number} fuel 0 is no limit. */
export function beginCall(fuel) {
  clearHits();
  spent = 0;
  limit = fuel || Infinity;
}

export const fuelSpent = () => spent;

/** The halt for a call that ran out of fuel, whatever it did after that. */
export const lackOfFuel = () => (spent > limit ? OUT_OF_FUEL : undefined);

/** @param {number} fuel */
export function beginLoading(fuel) {
  beginCall(fuel);
  passedOnLoading.clear();
  statement = 0;
  isLoading = true;
}

export function endLoading() {
  enterStatement(0);
  isLoading = false;
}

export const currentStatement = () => statement;

/** @param {number} probe That of a top-level statement. */
export function enterStatement(probe) {
  if (!isLoading) {
    // A call is loading a module late, so this is a part of that call.
    if (probe !== 0) hit(probe);
    return;
  }
  const passed = passedOnLoading.get(statement) ?? new Set();
  touched.subarray(0, touchedCount).forEach((probe) => passed.add(probe));
  passedOnLoading.set(statement, passed);
  clearHits();
  statement = probe;
}

/** @param {import("./bytes.mjs").Writer} out */
export function writeEdges(out) {
  for (let at = 0; at < touchedCount; at++) {
    const probe = touched[at];
    out.u32((probe << 8) | Math.min(counts[probe], MOST_HITS));
  }
}

/**
 * Writes the probes that the call passed, and those that made what it read.
 * @param {import("./bytes.mjs").Writer} out
 * @param {number[]} makers The statements that made the function itself.
 */
export function writeProbes(out, makers) {
  const reach = (/** @type {number} */ probe) => {
    if (counts[probe] === 0) {
      counts[probe] = 1;
      touched[touchedCount++] = probe;
    }
  };
  makers.forEach(reach);
  for (let at = 0; at < touchedCount; at++) {
    const probe = touched[at];
    reads[probe]?.forEach(reach);
    // The probe 0 only says that a mutant computed another value.
    if (probe !== 0) passedOnLoading.get(probe)?.forEach(reach);
  }
  writeEdges(out);
}
