// Loads the rewritten files of a bundle, as CommonJS and as ES modules.
//
// Node's own loaders would keep each module for ever. A new `Loader` runs them all again, which
// gives a mutant a fresh state without a new process.

import nodeModule from "node:module";
import { dirname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import vm from "node:vm";
import { currentStatement, enterStatement } from "./counters.mjs";

/**
 * @typedef {object} BundledFile
 * @property {string} path
 * @property {"module" | "commonjs" | "json"} format
 * @property {boolean} is_typescript
 * @property {string} code
 * @property {Record<string, number>} links The index of the file that each specifier names.
 */

const COMMONJS_NAMES = ["exports", "require", "module", "__filename", "__dirname"];

/** @type {Map<number, Function>} Each CommonJS file is compiled once, and run again by each loader. */
const compiledScripts = new Map();
/** @type {Loader} The newest, which serves `import(…)`. */
let current;

/**
 * The option by which a file's code can call `import(…)`. V8 caches no code that has it.
 * @param {number} index
 * @param {string} code
 */
function dynamicImport(index, code) {
  return /\bimport\s*\(/.test(code) ? { importModuleDynamically: (name) => current.import(index, name) } : {};
}

export class Loader {
  /** @type {[number, string][]} What each file loaded from outside the bundle, without probes. */
  unbundled = [];
  /** @type {Map<number, {exports: any}>} */
  #scripts = new Map();
  /** @type {Map<number, vm.SourceTextModule>} */
  #modules = new Map();

  /** @param {BundledFile[]} files The first is the target's. */
  constructor(files) {
    this.files = files;
    current = this;
  }

  /** Gives what the target's file exports. */
  async load() {
    // Linking takes time that `require` does not have, so it comes first.
    for (const file of this.files.filter((file) => file.format === "commonjs")) {
      for (const index of Object.values(file.links).filter((index) => this.#isModule(index))) {
        // The file may never ask for it. If it does, `require` fails then.
        await this.#linked(index).catch(() => {});
      }
    }
    return this.#isModule(0) ? (await this.#evaluated(0)).namespace : this.#exportsOf(0);
  }

  /** @param {number} index */
  #isModule(index) {
    return this.files[index].format === "module";
  }

  /**
   * @param {number} importer
   * @param {string} specifier
   */
  #find(importer, specifier) {
    if (nodeModule.isBuiltin(specifier)) return undefined;
    const { links } = this.files[importer];
    return Object.hasOwn(links, specifier) ? links[specifier] : undefined;
  }

  /** @param {number} index */
  #exportsOf(index) {
    let script = this.#scripts.get(index);
    if (script) return script.exports;
    const { path, format, code } = this.files[index];
    const require = this.#requireFor(index);
    script = { exports: {}, id: path, filename: path, parent: {}, require };
    this.#scripts.set(index, script);
    try {
      if (format === "json") {
        script.exports = JSON.parse(code);
      } else {
        const compile = () => vm.compileFunction(code, COMMONJS_NAMES, { filename: path, ...dynamicImport(index, code) });
        const run = compiledScripts.get(index) ?? compile();
        compiledScripts.set(index, run);
        run.call(script.exports, script.exports, require, script, path, dirname(path));
      }
    } catch (error) {
      this.#scripts.delete(index);
      throw error;
    }
    return script.exports;
  }

  /** @param {number} importer */
  #requireFor(importer) {
    const native = nodeModule.createRequire(this.files[importer].path);
    const require = (/** @type {string} */ specifier) => {
      const index = this.#find(importer, specifier);
      if (index === undefined) return this.#noted(importer, specifier, native(specifier));
      const statement = currentStatement();
      const exports = this.#isModule(index) ? this.#evaluatedNow(index) : this.#exportsOf(index);
      enterStatement(statement);
      return exports;
    };
    return Object.assign(require, native, { main: undefined });
  }

  /**
   * Takes note of exports that Node loaded itself.
   * @param {number} importer
   * @param {string} specifier
   * @param {any} exports
   */
  #noted(importer, specifier, exports) {
    if (!nodeModule.isBuiltin(specifier)) this.unbundled.push([importer, specifier]);
    if (exports !== nodeModule) return exports;
    const own = pathToFileURL(this.files[importer].path).href;
    const createRequire = (/** @type {string | URL} */ from) =>
      String(from) === own ? this.#requireFor(importer) : nodeModule.createRequire(from);
    return { ...nodeModule, createRequire };
  }

  /** @param {number} index */
  #module(index) {
    let module = this.#modules.get(index);
    if (module) return module;
    const { path, code } = this.files[index];
    const url = pathToFileURL(path).href;
    const names = { filename: path, dirname: dirname(path) };
    module = new vm.SourceTextModule(code, {
      identifier: path,
      initializeImportMeta: (meta) => Object.assign(meta, names, { url, require: this.#requireFor(index) }),
      ...dynamicImport(index, code),
    });
    this.#modules.set(index, module);
    return module;
  }

  /** @param {number} index */
  async #linked(index) {
    const module = this.#module(index);
    if (module.status === "unlinked") {
      await module.link((specifier, { identifier }) => {
        const importer = this.files.findIndex((file) => file.path === identifier);
        return this.#dependency(importer, specifier);
      });
    }
    return module;
  }

  /** @param {number} index */
  async #evaluated(index) {
    const module = await this.#linked(index);
    await module.evaluate();
    return module;
  }

  /** @param {number} index */
  #evaluatedNow(index) {
    const module = this.#module(index);
    if (module.status === "linked") module.evaluate().catch(() => {});
    if (module.status === "errored") throw module.error;
    return module.namespace;
  }

  /**
   * @param {number} importer
   * @param {string} specifier
   */
  async #dependency(importer, specifier) {
    const index = this.#find(importer, specifier);
    if (index !== undefined && this.#isModule(index)) return this.#module(index);
    const path = specifier.startsWith("file:") ? fileURLToPath(specifier) : specifier;
    const exports = this.#requireFor(importer)(path);
    // TypeScript takes the default export of a compiled ES module as it was written.
    const isCompiled = this.files[importer].is_typescript && exports?.__esModule && "default" in exports;
    const names = new Set([...Object.getOwnPropertyNames(Object(exports ?? {})), "default"]);
    const isReadable = (/** @type {string} */ name) => !["caller", "arguments"].includes(name);
    const readable = [...names].filter(isReadable);
    return new vm.SyntheticModule(readable, function () {
      for (const name of readable) {
        this.setExport(name, name === "default" && !isCompiled ? exports : exports[name]);
      }
    });
  }

  /**
   * Does what `import(specifier)` does.
   * @param {number} importer
   * @param {string} specifier
   */
  async import(importer, specifier) {
    const index = this.#find(importer, specifier);
    if (index !== undefined && this.#isModule(index)) return this.#evaluated(index);
    const module = await this.#dependency(importer, specifier);
    await module.link(() => {});
    await module.evaluate();
    return module;
  }
}
