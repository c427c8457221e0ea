// The object `$tf`, which rewritten code calls. `src/rewriting/mod.rs` shows those calls.

import { enterStatement, hit } from "./counters.mjs";
import { compared, lookedUp, searched } from "./operands.mjs";

/** It is hit when the mutant computes another value than the real code. */
const INFECTED_PROBE = 0;

/** @type {unknown[]} For each site, what is being searched there. */
const subjects = [];
/** @type {WeakSet<object>} The `TypeError`s that the code made on purpose. */
export const intendedErrors = new WeakSet();
/** @type {Map<number, Record<string, () => any>>} The top-level names of each file, by its index. */
export const definitions = new Map();

/** @typedef {(site: number, left: any, right: any) => any} Operator */

/**
 * @template T
 * @param {T} value
 */
function infect(value) {
  hit(INFECTED_PROBE);
  return value;
}

/** @type {Record<string, any>} */
export const runtime = {
  /** The mutant that is switched on, or 0. */
  on: 0,
  /** Whether compared operands are logged. */
  tracing: false,
  /** The operand at which `decides` last stopped. */
  kept: undefined,
  /** It matches no `case`. */
  nothing: Symbol("nothing"),
  hit,
  infect,
  statement: enterStatement,

  /**
   * @param {number} file
   * @param {Record<string, () => any>} names
   */
  define(file, names) {
    definitions.set(file, names);
  },

  /** @param {object} error */
  intended(error) {
    intendedErrors.add(error);
    return error;
  },

  /**
   * @param {number} site
   * @param {unknown} subject
   */
  subject(site, subject) {
    if (runtime.tracing) subjects[site] = subject;
    return subject;
  },

  /** @type {(site: number, relation: any, sought: unknown) => unknown} */
  sought(site, relation, sought) {
    if (runtime.tracing) searched(site, subjects[site], sought, relation);
    return sought;
  },

  /** @type {(site: number, object: unknown, key: unknown) => unknown} */
  key(site, object, key) {
    if (runtime.tracing) lookedUp(site, object, key);
    return key;
  },

  /** @type {(mutant: number, forced: boolean, condition: unknown) => unknown} */
  force(mutant, forced, condition) {
    return runtime.on === mutant && Boolean(condition) !== forced ? infect(forced) : condition;
  },

  /**
   * Whether `left` is the result of `||` or `&&`, which the mutant swaps.
   * @type {(mutant: number, isOr: boolean, left: unknown) => boolean}
   */
  decides(mutant, isOr, left) {
    runtime.kept = left;
    const decides = Boolean(left) === isOr;
    return runtime.on === mutant ? infect(!decides) : decides;
  },

  /** @type {(mutant: number, symbol: string, operand: any) => unknown} */
  unary(mutant, symbol, operand) {
    if (runtime.on === mutant) return infect(symbol === "!" ? Boolean(operand) : operand);
    if (symbol === "!") return !operand;
    return symbol === "-" ? -operand : ~operand;
  },

  /** @type {(real: string, mutated: string) => Operator} */
  instead: (real, mutated) => (site, left, right) => {
    const result = runtime[mutated](site, left, right);
    // The real operator could run the user's code again if it were given an object.
    const arePlain = typeof left === typeof right && typeof left !== "object";
    return arePlain && Object.is(result, runtime[real](site, left, right)) ? result : infect(result);
  },

  "<": (site, a, b) => (trace(site, a, b), a < b),
  "<=": (site, a, b) => (trace(site, a, b), a <= b),
  ">": (site, a, b) => (trace(site, a, b), a > b),
  ">=": (site, a, b) => (trace(site, a, b), a >= b),
  "==": (site, a, b) => (trace(site, a, b), a == b),
  "!=": (site, a, b) => (trace(site, a, b), a != b),
  "===": (site, a, b) => (trace(site, a, b), a === b),
  "!==": (site, a, b) => (trace(site, a, b), a !== b),
  in: (site, a, b) => runtime.key(site, b, a) in b,
  "+": (_, a, b) => a + b,
  "-": (_, a, b) => a - b,
  "*": (_, a, b) => a * b,
  "/": (_, a, b) => a / b,
  "%": (_, a, b) => a % b,
  "**": (_, a, b) => a ** b,
  "&": (_, a, b) => a & b,
  "|": (_, a, b) => a | b,
  "^": (_, a, b) => a ^ b,
  "<<": (_, a, b) => a << b,
  ">>": (_, a, b) => a >> b,
  ">>>": (_, a, b) => a >>> b,
};

/** @type {Operator} */
function trace(site, left, right) {
  if (runtime.tracing) compared(site, left, right);
}

Object.defineProperty(globalThis, "$tf", { value: runtime });
