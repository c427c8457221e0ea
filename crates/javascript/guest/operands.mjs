// The log of the operands that a call compared, in the form of `twinfuzz_wire::operands`.

import { Writer } from "./bytes.mjs";

const Kind = Object.freeze({ Integers: 0, Floats: 1, Strings: 2 });
const Relation = Object.freeze({ equal: 0, prefix: 1, suffix: 2, contains: 3, pattern: 4 });
const MOST_PER_SITE = 40;
const MOST_BYTES = 48 << 10;
const LONGEST_TEXT = 320;

export const log = new Writer();
/** @type {Map<number, number>} */
const visits = new Map();

export function clear() {
  log.length = 0;
  visits.clear();
}

/**
 * Starts an entry, unless the log or the site has had its share.
 * @param {number} site
 * @param {number} kind
 */
function begin(site, kind, relation = 0) {
  const count = visits.get(site) ?? 0;
  if (count >= MOST_PER_SITE || log.length >= MOST_BYTES) return false;
  visits.set(site, count + 1);
  log.u32(site);
  log.byte(kind);
  log.byte(relation);
  return true;
}

/** @param {unknown} value */
function isInteger(value) {
  return typeof value === "bigint" ? BigInt.asIntN(128, value) === value : Number.isSafeInteger(value);
}

/**
 * Logs two numbers or two texts. The search has no use for other operands.
 * @param {number} site
 * @param {any} left
 * @param {any} right
 * @param {keyof Relation} relation
 */
export function compared(site, left, right, relation = "equal") {
  if (typeof left === "string" && typeof right === "string") {
    if (!begin(site, Kind.Strings, Relation[relation])) return;
    log.text(left.slice(0, LONGEST_TEXT));
    log.text(relation === "pattern" ? right : right.slice(0, LONGEST_TEXT));
  } else if (isInteger(left) && isInteger(right)) {
    if (!begin(site, Kind.Integers)) return;
    for (const operand of [BigInt(left), BigInt(right)]) {
      log.bigInteger(operand);
      log.bigInteger(operand >> 64n);
    }
  } else if (typeof left === "number" && typeof right === "number" && begin(site, Kind.Floats)) {
    log.float(left);
    log.float(right);
  }
}

/**
 * Logs the search for `sought` in a text, a pattern or a collection.
 * @param {number} site
 * @param {unknown} subject
 * @param {unknown} sought
 * @param {keyof Relation} relation It applies to two texts.
 */
export function searched(site, subject, sought, relation) {
  if (subject instanceof RegExp) {
    compared(site, sought, patternOf(subject), "pattern");
  } else if (sought instanceof RegExp) {
    compared(site, subject, patternOf(sought), "pattern");
  } else if (typeof subject !== "object" || subject === null) {
    compared(site, subject, sought, relation);
  } else if (Array.isArray(subject) || ArrayBuffer.isView(subject) || subject instanceof Set) {
    comparedWithEach(site, sought, /** @type {any} */ (subject));
  } else if (subject instanceof Map) {
    comparedWithEach(site, sought, subject.keys());
  } else {
    lookedUp(site, subject, sought);
  }
}

/**
 * Logs the keys that `object[key]` might have found.
 * @param {number} site
 * @param {unknown} object
 * @param {unknown} key
 */
export function lookedUp(site, object, key) {
  const isTable = typeof object === "object" && object !== null && !(Symbol.iterator in object);
  if (!isTable || (visits.get(site) ?? 0) >= MOST_PER_SITE) return;
  const keys = Object.keys(object);
  comparedWithEach(site, key, typeof key === "number" ? keys.map(Number).filter(Number.isFinite) : keys);
}

/**
 * @param {number} site
 * @param {unknown} sought
 * @param {Iterable<unknown>} candidates
 */
function comparedWithEach(site, sought, candidates) {
  let count = 0;
  for (const candidate of candidates) {
    if (count++ === MOST_PER_SITE) break;
    compared(site, sought, candidate);
  }
}

/** @param {RegExp} pattern */
function patternOf(pattern) {
  return (pattern.ignoreCase ? "(?i)" : "") + pattern.source;
}
