// Runs one input, on a function or as a sequence of calls on objects, and writes its outcome.

import { Ending, Halt, Tag } from "./bytes.mjs";
import { clearHits, lackOfFuel } from "./counters.mjs";
import { Decoder, Refusal } from "./decode.mjs";
import { Encoder } from "./encode.mjs";
import { intendedErrors } from "./runtime.mjs";

/**
 * A signature as `src/signature/mod.rs` writes it.
 * @typedef {object} Signature
 * @property {{shape: Shape, wants_map: boolean, holds_class: boolean}[]} parameters
 * @property {Shape} result
 * @property {Record<string, Shape>} types
 * @property {{members: {key: string, kind: string, signature: {Ok?: string}}[]}} [class]
 */
/** @typedef {import("./decode.mjs").Shape} Shape */

/** What a step does to the stack of objects, as in `twinfuzz_wire::sequence`. */
const Action = Object.freeze({ Construct: 0, Call: 1, KeepReceiver: 2, Consume: 3 });
const MESSAGE_END = "\uffff";
const LONGEST_MESSAGE = 2000;
/** A mask of watched arguments is read as far as JavaScript's bit operators go. */
const MOST_WATCHED = 32;

/** @type {Halt | undefined} Set when the code ends its process, even if it then catches that. */
let exit;
process.exit = (code = 0) => {
  exit = new Halt(Ending.Crash, `it called process.exit(${code})`);
  throw exit;
};

/** @param {any} error */
function messageOf(error) {
  const message = typeof error === "object" && error !== null ? error.message : String(error);
  return typeof message === "string" ? message.slice(0, LONGEST_MESSAGE) : "";
}

/** @param {any} error */
function nameOf(error) {
  if (!(error instanceof Error)) return "";
  return error.constructor.name === "Error" ? String(error.name) : error.constructor.name;
}

/**
 * The halt that an error stands for, if it tells of the engine's limits and not of the input.
 * @param {unknown} error
 */
function exhaustionOf(error) {
  if (!(error instanceof RangeError)) return undefined;
  if (error.message.startsWith("Maximum call stack")) return new Halt(Ending.Crash, error.message);
  const isTooLarge = /^(Invalid string length|Array buffer allocation|Maximum BigInt|(Map|Set) maximum)/;
  return isTooLarge.test(error.message) ? new Halt(Ending.Memory, error.message) : undefined;
}

/** @param {any} error */
function endingOf(error) {
  if (intendedErrors.has(error)) return Ending.Error;
  if (error instanceof ReferenceError || error?.code === "MODULE_NOT_FOUND") return Ending.Defect;
  return error?.constructor === TypeError ? Ending.Accident : Ending.Error;
}

/** @param {AsyncIterable<unknown>} items */
async function collected(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

export class Caller {
  /** That of the last outcome, if it is a failure. */
  message = "";
  /** Whether results carry their facets. */
  wantsFacets = false;
  /** What the last call returned. */
  #result;

  /**
   * @param {import("./bytes.mjs").Reader} reader
   * @param {import("./bytes.mjs").Writer} out
   * @param {{properties: string[], private_names: Record<string, string[]>}} bundle
   * @param {Signature} signature
   */
  constructor(reader, out, bundle, signature) {
    this.reader = reader;
    this.out = out;
    this.decoder = new Decoder(reader, bundle.properties);
    this.encoder = new Encoder(out, bundle.private_names);
    this.signature = signature;
    this.members = signature.class?.members.map(({ key, kind, signature }) => ({
      key,
      kind,
      signature: signature.Ok && JSON.parse(signature.Ok),
    }));
  }

  /**
   * Runs the input at the reader, which ends at `end`. It gives a promise only if it has to wait.
   * @param {{value: any, receiver: any}} target
   * @param {number} watch A bit for each argument that the outcome must carry.
   * @param {number} end
   * @returns {Promise<void> | undefined}
   */
  run({ value, receiver }, watch, end) {
    exit = undefined;
    this.message = "";
    this.encoder.ownClass = undefined;
    if (this.reader.at < end && this.reader.bytes[this.reader.at] === Tag.Object) {
      return this.#runSequence(value, watch !== 0, end);
    }
    const invoke = this.members ? (given) => new value(...given) : (given) => value.apply(receiver, given);
    return this.#call(invoke, this.signature, watch);
  }

  /**
   * Writes the outcome of a call that did not come to a result or an error.
   * @param {Halt} halt
   */
  halted({ ending, message }) {
    this.out.byte(ending);
    if (ending === Ending.Crash) this.out.text("");
    this.message = message;
  }

  /**
   * @param {(given: unknown[]) => any} invoke
   * @param {Signature} signature
   * @param {number} watch
   * @returns {Promise<void> | undefined}
   */
  #call(invoke, signature, watch) {
    const { decoder, encoder, reader } = this;
    decoder.types = encoder.types = signature.types;
    this.#result = undefined;
    const given = [];
    const call = { signature, watch, given, originals: [], isAsync: false };
    try {
      let count = 0;
      for (const [position, parameter] of signature.parameters.entries()) {
        const start = reader.at;
        // `arguments.length` shows whether the last ones were left out.
        if (reader.bytes[start] !== Tag.Absent) count = position + 1;
        decoder.wantsMaps = parameter.wants_map;
        given.push(decoder.value(parameter.shape));
        if (parameter.holds_class && watch !== 0) {
          call.originals[position] = this.#original(start, given[position], parameter.shape);
        }
      }
      // The constructors of arguments define the domain, and are no part of the function.
      if (!this.members && signature.parameters.some((it) => it.holds_class)) clearHits();
      let result = invoke(count < given.length ? given.slice(0, count) : given);
      if (typeof result === "object" && result !== null && Symbol.asyncIterator in result) {
        result = collected(result);
      }
      if (typeof result?.then === "function") {
        call.isAsync = true;
        return Promise.resolve(result).then(
          (value) => this.#returned(value, call),
          (error) => this.#threw(error, call),
        );
      }
      this.#returned(result, call);
    } catch (error) {
      this.#threw(error, call);
    }
  }

  /**
   * An object does not look like its constructor's arguments. So if a call leaves it as it was, the
   * outcome has those arguments in its place, and shows no change.
   * @type {(start: number, argument: unknown, shape: Shape) => {state?: Buffer, plain: unknown}}
   */
  #original(start, argument, shape) {
    this.reader.at = start;
    this.decoder.constructs = false;
    const plain = this.decoder.value(shape);
    this.decoder.constructs = true;
    return { plain, state: this.#stateOf(argument, shape) };
  }

  /** @type {(argument: unknown, shape: Shape) => Buffer} */
  #stateOf(argument, shape) {
    const start = this.out.length;
    try {
      this.encoder.value(argument, shape);
      return Buffer.from(this.out.since(start));
    } catch {
      // It has no public state.
      return Buffer.alloc(0);
    } finally {
      this.out.length = start;
    }
  }

  #returned(result, call) {
    const { encoder, out } = this;
    encoder.begin();
    const start = out.length;
    try {
      const facets = this.wantsFacets ? [] : undefined;
      if (call.isAsync) facets?.push(["promise(returned)", true]);
      out.byte(Ending.Returned);
      // A generator runs here, so it may still throw.
      encoder.facets = facets;
      encoder.value(result, call.signature.result, "returned");
      encoder.facets = undefined;
      const halt = exit ?? lackOfFuel();
      if (halt) throw halt;
      this.#writeArguments(call);
      if (facets) encoder.writeFacets(facets);
      this.#result = result;
    } catch (error) {
      out.length = start;
      this.#threw(error, call);
    }
  }

  #threw(thrown, call) {
    const { encoder, out } = this;
    const isRefusal = thrown instanceof Refusal;
    const error = isRefusal ? thrown.error : thrown;
    const halt = exit ?? lackOfFuel() ?? (error instanceof Halt ? error : exhaustionOf(error));
    if (halt) return this.halted(halt);
    encoder.begin();
    const start = out.length;
    try {
      this.message = messageOf(error);
      out.byte(isRefusal ? Ending.Refused : endingOf(error));
      out.text(nameOf(error));
      encoder.errorFields(error);
      if (call.given.length === call.signature.parameters.length) this.#writeArguments(call);
    } catch (problem) {
      out.length = start;
      this.halted(problem instanceof Halt ? problem : new Halt(Ending.Crash, messageOf(problem)));
    }
  }

  #writeArguments({ signature, watch, given, originals }) {
    for (let position = 0; position < MOST_WATCHED && watch >>> position !== 0; position++) {
      if (((watch >>> position) & 1) === 0) continue;
      const { shape } = signature.parameters[position];
      const original = originals[position];
      const isAsItWas = original?.state.equals(this.#stateOf(given[position], shape));
      this.encoder.value(isAsItWas ? original.plain : given[position], shape);
    }
  }

  /**
   * @param {any} Class
   * @param {boolean} watchesAll Whether outcomes carry all that this side can change.
   * @param {number} end
   */
  async #runSequence(Class, watchesAll, end) {
    const { reader, out } = this;
    const start = out.length;
    /** @type {(object | undefined)[]} An object that was never made leaves a hole. */
    const stack = [];
    let messages = "";
    this.encoder.ownClass = Class;
    out.byte(Ending.Sequence);
    for (reader.byte(); reader.at < end; ) {
      const [index, action, operandCount] = [reader.u32(), reader.byte(), reader.byte()];
      const [shared, , changeable] = [reader.u32(), reader.u32(), reader.u32(), reader.u32()];
      const watch = watchesAll ? changeable : shared;
      const length = reader.u32();
      const next = reader.at + length;
      const operands = stack.splice(stack.length - operandCount);
      const receiver = action === Action.Construct ? Class : stack.at(-1);
      out.u32(index);
      out.byte(watch.toString(2).replaceAll("0", "").length);
      const blob = out.openBlob();
      const endingAt = out.length;
      this.#result = undefined;
      if (receiver === undefined || operands.includes(undefined)) {
        out.byte(Ending.Returned);
        out.byte(Tag.Absent);
      } else {
        const member = this.members[index];
        this.decoder.operands = operands;
        const waiting = this.#call((given) => use(member, Class, receiver, given), member.signature, watch);
        if (waiting) await waiting;
      }
      out.closeBlob(blob);
      reader.at = next;
      const made = this.#result instanceof Class ? this.#result : undefined;
      if (action === Action.Construct) {
        stack.push(made);
      } else if (action === Action.Consume || (action === Action.Call && made)) {
        stack[stack.length - 1] = made;
      }
      const ending = out.bytes[endingAt];
      if (ending === Ending.Unbuildable || ending === Ending.Unsupported) {
        out.length = start;
        return out.byte(ending);
      }
      if (ending !== Ending.Returned) messages += this.message.replaceAll(MESSAGE_END, "") + MESSAGE_END;
      if (ending !== Ending.Returned && ending !== Ending.Error && ending !== Ending.Accident) break;
    }
    this.message = messages;
  }
}

/**
 * Uses a member as its callers do.
 * @type {(member: {key: string, kind: string}, Class: any, receiver: any, given: unknown[]) => unknown}
 */
function use({ key, kind }, Class, receiver, given) {
  switch (kind) {
    case "constructor":
      return new Class(...given);
    case "static":
      return Class[key](...given);
    case "method":
      return receiver[key](...given);
    case "setter":
      receiver[key] = given[0];
      return undefined;
    case "operator":
      return Object.create(null, { [Symbol.iterator]: { value: () => receiver[Symbol.iterator]() } });
    default:
      return receiver[key];
  }
}
