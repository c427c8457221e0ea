// Makes arguments from the bytes of an input.

import { Ending, Halt, Tag } from "./bytes.mjs";
import { definitions } from "./runtime.mjs";

/**
 * A type as `src/signature/shapes.rs` writes it. Where it is `any`, the bytes describe themselves.
 * @typedef {{kind: string} & Record<string, any>} Shape
 */

/** @type {Shape} */
export const ANY = { kind: "any" };

/** A constructor threw while it made an argument. */
export class Refusal {
  /** @param {unknown} error */
  constructor(error) {
    this.error = error;
  }
}

/**
 * @param {Shape} shape
 * @param {Record<string, Shape>} types
 */
export function resolved(shape, types) {
  return shape.kind === "named" ? resolved(types[shape.name], types) : shape;
}

/**
 * Unlike an assignment, this takes `__proto__` for a key like any other.
 * @param {Record<string, unknown>} object
 * @param {string} key
 * @param {unknown} value
 */
function put(object, key, value) {
  if (key === "__proto__") {
    Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  } else {
    object[key] = value;
  }
}

/** @param {string} name */
const letters = (name) => name.replaceAll("_", "").toLowerCase();

export class Decoder {
  /** @type {Record<string, Shape>} What `named` refers to. */
  types = {};
  /** @type {object[]} The objects that earlier steps of a sequence made for this one. */
  operands = [];
  /** If not, the arguments of a class's constructor stay a plain record. */
  constructs = true;
  /** Whether code without types wants a `Map`, rather than an object, for a map with text keys. */
  wantsMaps = false;
  /** Whether none is `null` where the type allows `undefined` too. */
  prefersNull = false;

  /**
   * @param {import("./bytes.mjs").Reader} reader
   * @param {string[]} properties The names of the properties that the code reads.
   */
  constructor(reader, properties) {
    this.reader = reader;
    this.properties = new Set(properties);
    this.spellings = new Map(properties.map((name) => [letters(name), name]));
  }

  /**
   * @param {Shape} declared
   * @returns {any}
   */
  value(declared) {
    const { reader } = this;
    let shape = resolved(declared, this.types);
    const tag = reader.byte();
    if (tag === Tag.Null) return shape.none === "null" || (shape.takes_null && this.prefersNull) ? null : undefined;
    if (shape.kind === "option") shape = resolved(shape.item, this.types);
    switch (tag) {
      case Tag.False:
        return false;
      case Tag.True:
        return true;
      case Tag.Int:
        return this.#integer(shape);
      case Tag.BigInt:
        return this.#bigInteger(shape);
      case Tag.Float:
        return reader.float();
      case Tag.Text:
      case Tag.Decimal:
      case Tag.UnitVariant:
        return reader.text();
      case Tag.Bytes:
        return shape.class === "Buffer" ? Buffer.from(reader.blob().buffer) : reader.blob();
      case Tag.List:
        return shape.class ? globalThis[shape.class].from(this.#items(shape)) : this.#items(shape);
      case Tag.Set:
        return new Set(this.#items(shape));
      case Tag.Tuple:
        return shape.kind === "record" ? this.#record(shape) : this.#items(shape);
      case Tag.Map:
        return this.#map(shape);
      case Tag.Record:
        return this.#untypedRecord();
      case Tag.Choice:
        return this.#variant(shape.variants[reader.u32()]);
      case Tag.Some:
        return this.value(shape);
      case Tag.Absent:
        return undefined;
      case Tag.Object:
        return this.operands.shift();
      default:
        throw new Halt(
          Ending.Unsupported,
          `JavaScript without a type does not say how it takes the variant \`${reader.text()}\`. ` +
            "Write a TypeScript function that takes a tagged union and calls this one, and name it as the target.",
        );
    }
  }

  /** @param {Shape} shape */
  #integer(shape) {
    if (shape.class === "BigInt") return this.reader.bigInteger();
    const number = this.reader.integer();
    if (!Number.isSafeInteger(number)) throw new Halt(Ending.Unbuildable, "it is no safe integer");
    return shape.class === "Date" ? new Date(number) : number;
  }

  /** @param {Shape} shape */
  #bigInteger(shape) {
    if (shape.class !== "BigInt") throw new Halt(Ending.Unbuildable, "it is no safe integer");
    const sign = this.reader.byte() === 1 ? -1n : 1n;
    return sign * BigInt(`0x${Buffer.from(this.reader.blob().reverse()).toString("hex")}`);
  }

  /** @param {Shape} shape */
  #items(shape) {
    const items = [];
    for (let count = this.reader.u32(); items.length < count; ) {
      items.push(this.value(shape.item ?? shape.items?.[items.length] ?? ANY));
    }
    return items;
  }

  /** @param {Shape} shape */
  #map(shape) {
    const entries = [];
    for (let count = this.reader.u32(); entries.length < count; ) {
      entries.push([this.value(shape.key ?? ANY), this.value(shape.value ?? ANY)]);
    }
    const isScalar = ([key]) => typeof key !== "object";
    const isPlain = shape.kind === "map" ? !shape.class : !this.wantsMaps && entries.every(isScalar);
    return isPlain ? Object.fromEntries(entries) : new Map(entries);
  }

  /**
   * @param {Shape} shape
   * @param {Record<string, unknown>} record It may already have a tag.
   */
  #record(shape, record = {}) {
    this.reader.u32();
    for (const [name, field] of shape.fields) {
      const value = this.value(field);
      if (value !== undefined || field.none !== "absent") put(record, name, value);
    }
    if (!shape.class || !this.constructs) return record;
    const [file, name] = shape.class;
    const Class = definitions.get(file)?.[name]?.();
    if (!Class) throw new Halt(Ending.Unsupported, `\`${name}\` is only imported as a type, so none can be made`);
    try {
      return new Class(...shape.fields.map(([name]) => record[name]));
    } catch (error) {
      throw new Refusal(error);
    }
  }

  /** The fields have the other side's names, so each is spelt as this side's code spells it. */
  #untypedRecord() {
    const record = {};
    this.reader.text();
    for (let count = this.reader.u32(); count > 0; count--) {
      const name = this.reader.text();
      const spelling = this.properties.has(name) ? name : this.spellings.get(letters(name));
      put(record, spelling ?? name, this.value(ANY));
    }
    return record;
  }

  /** @param {{payload?: Shape, tag?: string, value?: unknown}} variant */
  #variant({ payload, tag, value }) {
    if (tag === undefined) return payload ? this.value(payload) : value;
    if (!payload) return { [tag]: value };
    this.reader.byte();
    return this.#record(resolved(payload, this.types), { [tag]: value });
  }
}
