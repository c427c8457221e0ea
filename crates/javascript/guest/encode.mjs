// Writes results, and arguments as a call left them.
//
// A value's own type decides its form. Its declared type only tells an enum's member from a number,
// and a record from a map.

import { Ending, Halt, Tag } from "./bytes.mjs";
import { ANY, resolved } from "./decode.mjs";
import { isPlain, lineage, placeOf } from "./targets.mjs";

/** @typedef {import("./decode.mjs").Shape} Shape */

const MOST_BYTES = 16 << 20;
const MOST_DEPTH = 128;
/** The variant that stands for an object of the target's class, whose state is private. */
const OWN_OBJECT = "Self";
/** What every error has, beside the fields that are compared. */
const ERROR_PARTS = ["name", "message", "stack", "cause"];
const EQUAL_FACET = 0;

/** @param {string} what */
function unsupported(what) {
  return new Halt(
    Ending.Unsupported,
    `the result holds ${what}, which cannot be compared. Write a function that calls this one and ` +
      "returns plain data (numbers, text, arrays, objects), and name it as the target.",
  );
}

export class Encoder {
  /** @type {Record<string, Shape>} What `named` refers to. */
  types = {};
  /** @type {Function | undefined} The class whose sequence of calls is running. */
  ownClass;
  /** @type {[string, unknown][] | undefined} What only JavaScript sees of the result, if that is wanted. */
  facets;
  /** Where the outcome starts. */
  start = 0;
  #depth = 0;
  /** @type {WeakMap<object, {hidden: string[], getters: string[]}>} */
  #classes = new WeakMap();

  /**
   * @param {import("./bytes.mjs").Writer} out
   * @param {Record<string, string[]>} privateNames Those of each class, by its place.
   */
  constructor(out, privateNames) {
    this.out = out;
    this.privateNames = privateNames;
  }

  /** Starts an outcome. */
  begin() {
    this.start = this.out.length;
    this.#depth = 0;
    this.facets = undefined;
  }

  /**
   * @param {any} value
   * @param {Shape} declared
   * @param {string} path Where it is in the result. It is only kept up for facets.
   */
  value(value, declared = ANY, path = "") {
    const { out } = this;
    if (value === undefined || value === null) return out.byte(Tag.Null);
    let shape = resolved(declared, this.types);
    if (shape.kind === "option") shape = resolved(shape.item, this.types);
    if (shape.kind === "enum") {
      const member = shape.variants.find((it) => it.is_member && it.value === value);
      if (member) return this.#named(Tag.UnitVariant, member.name);
      const isTagged = (it) => it.tag !== undefined && it.value === value[it.tag];
      const variant = shape.variants.find(isTagged);
      shape = variant ? resolved(variant.whole, this.types) : ANY;
    }
    switch (typeof value) {
      case "boolean":
        return out.byte(value ? Tag.True : Tag.False);
      case "number":
        return this.#number(value);
      case "bigint":
        this.#facet("type", path, "bigint");
        return this.#bigInteger(value);
      case "string":
        return this.#text(value);
      case "object":
        if (++this.#depth > MOST_DEPTH) throw new Halt(Ending.TooLarge, "it is nested too deeply");
        this.#object(value, shape, path);
        this.#depth--;
        return this.#checkSize(0);
      default:
        throw unsupported(`a ${typeof value}`);
    }
  }

  /**
   * Writes the fields of an error, or null if it has none that can be compared.
   * @param {unknown} error
   */
  errorFields(error) {
    const isData = (name) => !ERROR_PARTS.includes(name) && typeof error[name] !== "function";
    const names = typeof error === "object" && error !== null ? Object.keys(error).filter(isData) : [];
    if (names.length === 0) return this.value(typeof error === "number" ? error : null);
    this.#record(error, "", names, ANY, "");
  }

  /** @param {[string, unknown][]} facets */
  writeFacets(facets) {
    this.#counted(Tag.List, facets.length);
    for (const [label, value] of facets) this.value([label, EQUAL_FACET, value]);
  }

  /** @type {(aspect: string, path: string, value: unknown) => void} */
  #facet(aspect, path, value) {
    this.facets?.push([`${aspect}(${path})`, value]);
  }

  /**
   * Another language may spell a field otherwise, or have a tuple. JavaScript's callers may not.
   * @type {(object: any, names: string[], path: string) => void}
   */
  #keysFacet(object, names, path) {
    const isThere = (name) => object[name] !== undefined && object[name] !== null;
    if (this.facets) this.#facet("keys", path, names.filter(isThere).sort());
  }

  /**
   * A list has no place for what it holds beside its items, such as the `index` of a match.
   * @type {(list: any, names: string[], path: string) => void}
   */
  #propertyFacets(list, names, path) {
    if (!this.facets) return;
    const isScalar = (name) => ["bigint", "boolean", "number", "string"].includes(typeof list[name]);
    for (const name of names.filter(isScalar).sort()) this.#facet("property", path, [name, list[name]]);
  }

  /** @param {number} coming */
  #checkSize(coming) {
    if (this.out.length + coming - this.start > MOST_BYTES) throw new Halt(Ending.TooLarge, "it is too large");
  }

  /** @type {(tag: number, count: number) => void} */
  #counted(tag, count) {
    this.#checkSize(count);
    this.out.byte(tag);
    this.out.u32(count);
  }

  /** @type {(tag: number, text: string) => void} */
  #named(tag, text) {
    this.out.byte(tag);
    this.out.text(text);
  }

  /** @param {number} value */
  #number(value) {
    if (Number.isSafeInteger(value) && !Object.is(value, -0)) {
      this.out.byte(Tag.Int);
      this.out.integer(value);
    } else {
      this.out.byte(Tag.Float);
      this.out.float(value);
    }
  }

  /** @param {bigint} value */
  #bigInteger(value) {
    const { out } = this;
    if (BigInt.asIntN(64, value) === value) {
      out.byte(Tag.Int);
      return out.bigInteger(value);
    }
    const digits = (value < 0n ? -value : value).toString(16);
    this.#checkSize(digits.length / 2);
    out.byte(Tag.BigInt);
    out.byte(value < 0n ? 1 : 0);
    out.blob(Buffer.from(digits.length % 2 ? `0${digits}` : digits, "hex").reverse());
  }

  /** @param {string} value */
  #text(value) {
    this.#checkSize(value.length);
    if (value.isWellFormed()) return this.#named(Tag.Text, value);
    // Half of a surrogate pair is no Unicode text, so it must equal none.
    this.#named(Tag.Variant, "IllFormedUtf16");
    this.value(value.split("").map((unit) => unit.charCodeAt(0)));
  }

  /** @type {(value: any, shape: Shape, path: string) => void} */
  #object(value, shape, path) {
    if (Array.isArray(value)) {
      if (this.facets) this.#propertyFacets(value, Object.keys(value).slice(value.length), path);
      return this.#items(Tag.List, value, shape, path);
    }
    if (this.ownClass && value instanceof this.ownClass) return this.#named(Tag.UnitVariant, OWN_OBJECT);
    if (isPlain(value) && !(Symbol.iterator in value)) {
      const names = Object.keys(value);
      this.#keysFacet(value, names, path);
      if (shape.kind === "record") return this.#record(value, shape.name ?? "", names, shape, path);
      const hasNumbers = shape.kind === "map" && resolved(shape.key, this.types).kind === "float";
      const key = (name) => (hasNumbers && String(Number(name)) === name ? Number(name) : name);
      if (shape.kind === "map") names.forEach((name) => this.#facet("order", path, name));
      const entries = names.map((name) => [key(name), value[name]]);
      return this.#entries(entries, shape, path);
    }
    if (value instanceof Promise) throw unsupported("a promise inside another value");
    const builtIn = lineage(value).find(({ constructor }) => constructor && !this.#isUsers(constructor));
    if (builtIn) this.#facet("type", path, builtIn.constructor.name || "iterator");
    if (value instanceof Uint8Array || value instanceof ArrayBuffer) {
      this.#checkSize(value.byteLength);
      this.out.byte(Tag.Bytes);
      return this.out.blob(value instanceof ArrayBuffer ? new Uint8Array(value) : value);
    }
    if (value instanceof Map || value instanceof Set) {
      const isScalar = (key) => typeof key !== "object";
      if (this.facets) [...value.keys()].filter(isScalar).forEach((key) => this.#facet("order", path, key));
      if (value instanceof Map) return this.#entries([...value], shape, path);
      return this.#items(Tag.Set, [...value], shape, path);
    }
    if (value instanceof Date) return this.#number(value.getTime());
    if (value instanceof RegExp || value instanceof URL) return this.#text(String(value));
    this.#instance(value, shape, path);
  }

  /** @type {(tag: number, items: unknown[], shape: Shape, path: string) => void} */
  #items(tag, items, shape, path) {
    const inner = this.facets ? path + (tag === Tag.Set ? "{}" : "[]") : "";
    this.#counted(tag, items.length);
    for (let at = 0; at < items.length; at++) {
      this.value(items[at], shape.item ?? shape.items?.[at], inner);
    }
  }

  /** @type {(entries: unknown[][], shape: Shape, path: string) => void} */
  #entries(entries, shape, path) {
    this.#counted(Tag.Map, entries.length);
    for (const [key, value] of entries) {
      this.value(key, shape.kind === "map" ? shape.key : ANY, this.facets ? `${path}{}` : "");
      this.value(value, shape.kind === "map" ? shape.value : ANY, this.facets ? this.#below(path, key) : "");
    }
  }

  /** @type {(path: string, key: unknown) => string} */
  #below(path, key) {
    return typeof key === "string" && /^\w+$/.test(key) ? `${path}.${key}` : `${path}{}`;
  }

  /** @type {(value: any, name: string, names: string[], shape: Shape, path: string) => void} */
  #record(value, name, names, shape, path) {
    this.#named(Tag.Record, name);
    this.out.u32(names.length);
    for (const field of names) {
      const declared = shape.fields?.find(([known]) => known === field)?.[1];
      this.out.text(field);
      this.value(value[field], declared, this.facets ? this.#below(path, field) : "");
    }
  }

  /**
   * An object of a class is what it iterates over, else its public state, else its JSON or its text.
   * @type {(value: any, shape: Shape, path: string) => void}
   */
  #instance(value, shape, path) {
    const name = value.constructor?.name ?? "";
    const { hidden, getters } = this.#classOf(value);
    const isPublic = (field) => !field.startsWith("_") && !hidden.includes(field);
    const isData = (field) => isPublic(field) && typeof value[field] !== "function";
    if (Symbol.iterator in value) {
      if (this.facets && !ArrayBuffer.isView(value)) {
        this.#propertyFacets(value, Object.keys(value).filter(isPublic), path);
      }
      return this.#items(Tag.List, this.#drained(value), shape, path);
    }
    const names = [...Object.keys(value), ...getters].filter(isData);
    if (names.length > 0 || value instanceof Error) {
      this.#keysFacet(value, names, path);
      return this.#record(value, name, names, shape, path);
    }
    if (typeof value.toJSON === "function") return this.value(value.toJSON(), ANY, path);
    if (value.toString !== Object.prototype.toString) return this.value(String(value));
    throw unsupported(`a \`${name}\` without public state`);
  }

  /** @param {Iterable<unknown>} iterable */
  #drained(iterable) {
    const items = [];
    for (const item of iterable) this.#checkSize(items.push(item));
    return items;
  }

  /** @param {Function} constructor */
  #isUsers(constructor) {
    return typeof constructor === "function" && placeOf(constructor) !== null;
  }

  /** @param {object} value */
  #classOf(value) {
    const prototype = Object.getPrototypeOf(value) ?? Object.prototype;
    let known = this.#classes.get(prototype);
    if (!known) {
      known = { hidden: [], getters: [] };
      for (const owner of lineage(prototype).filter((it) => this.#isUsers(it.constructor))) {
        known.hidden.push(...(this.privateNames[placeOf(owner.constructor).join(":")] ?? []));
        for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
          if (get && !known.getters.includes(name)) known.getters.push(name);
        }
      }
      this.#classes.set(prototype, known);
    }
    return known;
  }
}
