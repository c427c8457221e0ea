// Finds functions and classes among the loaded code, and says where each was defined.
//
// An export can be made in any way, so only running its file tells what it is. The rewriter ends
// each function and class with a comment, by which `src/signature/` then finds its annotations.

import { definitions } from "./runtime.mjs";

const MARKER = /\/\*\$tf:(\d+):(\d+)\*\/[\s)}]*$/;
/** What every function or prototype has. */
const INNATE = ["constructor", "prototype", "length", "name", "arguments", "caller"];

/** @param {Function} callable */
const sourceOf = (callable) => Function.prototype.toString.call(callable);

/**
 * The index of its file and its offset there. A built-in or bound function has none.
 * @param {Function} callable
 */
export function placeOf(callable) {
  const found = MARKER.exec(sourceOf(callable));
  return found && [Number(found[1]), Number(found[2])];
}

/** @param {Function} callable */
export function isClass(callable) {
  const { prototype } = callable;
  const hasMethods = prototype && Reflect.ownKeys(prototype).some((key) => key !== "constructor");
  return Boolean(hasMethods) || (prototype !== undefined && /^class\b/.test(sourceOf(callable)));
}

/**
 * The exports by their names. A default export goes by its own name, or stands for its properties.
 * @param {any} exports
 * @returns {Map<string, {value: any, receiver: any}>}
 */
function publicNames(exports) {
  const found = new Map();
  const addAll = (/** @type {any} */ receiver) => {
    for (const name of Object.keys(receiver ?? {})) {
      if (name !== "default" && !found.has(name)) found.set(name, { value: receiver[name], receiver });
    }
  };
  const main = typeof exports === "function" ? exports : exports?.default;
  if (typeof exports !== "function" || !isClass(exports)) addAll(exports);
  if (typeof main !== "function") {
    addAll(main);
  } else if (![...found.values()].some(({ value }) => value === main)) {
    found.set(main.name && !found.has(main.name) ? main.name : "default", { value: main });
  }
  return found;
}

/**
 * The exported functions and classes, and those in an exported namespace or plain object.
 * @param {any} exports
 * @returns {[string, Function][]}
 */
export function publicCallables(exports) {
  const all = [];
  for (const [name, { value }] of publicNames(exports)) {
    all.push([name, value]);
    if (typeof value === "object" && value !== null && isPlain(value)) {
      all.push(...Object.entries(value).map(([key, inner]) => [`${name}.${key}`, inner]));
    }
  }
  return all.filter(([, value]) => typeof value === "function");
}

/** @param {object} value */
export function isPlain(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || prototype === Object.prototype;
}

/**
 * Finds what a target names. It may be private, or a path such as `Money.parse`.
 * @param {any} exports
 * @param {string} path
 * @returns {{value: any, receiver: any}}
 */
export function findTarget(exports, path) {
  const [first, ...rest] = path.split(".");
  const defined = definitions.get(0) ?? {};
  let found = publicNames(exports).get(first);
  if (first === "default") {
    found = { value: typeof exports === "function" ? exports : exports?.default };
  }
  found ??= { value: Object.hasOwn(defined, first) ? defined[first]() : undefined };
  for (const name of rest) {
    found = { value: found.value?.[name], receiver: found.value };
  }
  return found;
}

/**
 * `start` and what it inherits from, without the roots that all objects share.
 * @param {object} start
 */
export function lineage(start) {
  const all = [];
  const roots = [null, Object.prototype, Function.prototype];
  for (let next = start; !roots.includes(next); next = Object.getPrototypeOf(next)) {
    all.push(next);
  }
  return all;
}

/**
 * @param {object} start A class or its prototype.
 * @param {boolean} isStatic
 */
function membersOf(start, isStatic) {
  const members = [];
  const seen = new Set(INNATE.filter((name) => isStatic || name === "constructor"));
  for (const owner of lineage(start)) {
    const maker = isStatic ? owner : owner.constructor;
    const base = typeof maker === "function" && !placeOf(maker) ? maker.name : null;
    if (isStatic && base !== null) break;
    for (const key of Reflect.ownKeys(owner).filter((key) => !seen.has(key))) {
      seen.add(key);
      const { value, get, set } = Object.getOwnPropertyDescriptor(owner, key);
      const add = (name, kind, code) => members.push({ name, kind, base, place: placeOf(code) });
      if (key === Symbol.iterator) add("iter", "operator", value);
      if (typeof key !== "string") continue;
      if (typeof value === "function") add(key, isStatic ? "static" : "method", value);
      if (get && !isStatic) add(key, "property", get);
      if (set && !isStatic) add(key, "setter", set);
    }
  }
  return members;
}

/**
 * What `Callable` in `src/node.rs` reads, or null for any other value.
 * @param {unknown} value
 */
export function describe(value) {
  if (typeof value !== "function") return null;
  const described = { place: placeOf(value), arity: value.length, class: null };
  if (isClass(value)) {
    described.class = {
      name: value.name,
      is_error: value.prototype instanceof Error,
      lineage: lineage(value.prototype).flatMap(({ constructor }) => {
        const place = typeof constructor === "function" && placeOf(constructor);
        return place ? [place] : [];
      }),
      members: [...membersOf(value.prototype, false), ...membersOf(value, true)],
    };
  }
  return described;
}
