// Chooses the runtime's converter for each kind of value. Each is made once, in a constant at the end of the wrapper.

import { block, errorFieldName, fieldName, literal, quoted, required, typeName, variantName } from "./spelling.js";

/** @import { Json } from "./spelling.js" */

export class Converters {
  /** The name of the constant for each expression. @type {Map<string, string>} */
  #names = new Map();

  /** @param {Json} library */
  constructor(library) {
    this.library = library;
  }

  definitions() {
    return [...this.#names].map(([expression, name]) => `const ${name} = ${expression};`);
  }

  /** @param {Json} input @param {Json} type */
  ofInput({ converter, is_optional }, type) {
    const content = this.of(converter, required(type));
    if (converter.kind === "stream" || !is_optional) return content;
    const isPointer = !["number", "enum"].includes(converter.kind);
    return this.#make("nullable", isPointer ? content : this.#make("boxed", content));
  }

  /** For a whole argument or output. @param {Json} converter @param {Json} [type] An argument's. @returns {string} */
  of(converter, type) {
    const { kind, name, release, cell } = converter;
    switch (kind) {
      case "number":
        return `$.${name}`;
      case "enum":
        return this.#make("enumeration", quoted(name), typeName(name));
      case "text":
        return this.#make("wholeText", converter.has_length, ...(release ? [this.helper(release)] : []));
      case "tensor": {
        const { is_given: isGiven, is_written: isWritten, contract } = converter;
        return this.#make(
          "tensor",
          quoted({ isGiven, isWritten, dtype: type?.dtype?.name, contract: contract ?? undefined }),
        );
      }
      case "object":
        return this.#make("object", typeName(converter.class), quoted(converter.class), this.helper(release));
      case "stream":
        return this.#make("nullable", "$.usize");
      case "compound":
        return this.#make("boxed", this.#ofCell(cell), this.helper(release));
      case "callback":
        return this.#make("boxed", this.#ofCell(cell));
    }
    throw new Error(`no converter for ${kind}`);
  }

  /** Reads the error enum with this name. @param {string} name */
  ofError(name) {
    /** @type {Json[]} */
    const variants = named(this.library.errors, name).variants;
    const lines = variants.map((it) => {
      const fields = this.#record(this.#end(it.fields), it.fields, errorFieldName);
      return `[${typeName(name)}.${variantName(it)}, ${fields}]`;
    });
    return this.#make("errorReader", this.helper(this.library.release_result), listed(lines));
  }

  /** Finds a function of the library. @param {unknown[]} signature */
  binder(signature) {
    return this.#constant("bind", `$library.binder(${signature.map(quoted).join(", ")})`);
  }

  /** A function of the library that takes one pointer. @param {string} symbol */
  helper(symbol, result = "void") {
    return this.#constant("helper", `$library.helper(${quoted(symbol)}, ${quoted(result)})`);
  }

  /** @param {number} index @returns {string} */
  #ofCell(index) {
    const { form, size, comes_out } = this.library.cells[index];
    switch (form.kind) {
      case "number":
      case "enum":
        return this.of(form);
      case "text":
      case "path":
      case "blob":
        return `$.${form.kind}`;
      case "tensor": {
        const type = { isGiven: form.access === "own", isWritten: form.access === "write", dtype: form.dtype?.name };
        // A record's field can be lent on its way in, and is still owned on its way out.
        return this.#make("tensor", quoted({ ...type, isTaken: comes_out }));
      }
      case "view":
        return this.#make("view", form.access === "write");
      case "object":
        return this.of({ ...form, release: named(this.library.classes, form.class).release });
      case "optional":
        return this.#make(
          "nullable",
          form.is_boxed ? this.#make("boxed", this.#ofCell(form.of)) : this.#ofCell(form.of),
        );
      case "list":
        return this.#make("list", this.#ofCell(form.of));
      case "array": {
        const step = this.library.cells[form.of].size;
        return this.#tuple(
          size,
          Array.from({ length: form.length }, (_, at) => ({ cell: form.of, offset: at * step })),
        );
      }
      case "tuple":
        return this.#tuple(size, form.items);
      case "record":
        return this.#record(size, named(this.library.records, form.name).fields, fieldName);
      case "callback": {
        const result = form.result === null ? [] : [this.#ofCell(form.result)];
        return this.#make("callback", this.#tuple(this.#end(form.parameters), form.parameters), ...result);
      }
    }
    throw new Error(`no converter for a cell of ${form.kind}`);
  }

  /** @param {number} size @param {Json[]} items */
  #tuple(size, items) {
    return this.#make(
      "tuple",
      size,
      listed(items.map((it) => `{ cell: ${this.#ofCell(it.cell)}, offset: ${it.offset} }`)),
    );
  }

  /** @param {number} size @param {Json[]} fields @param {(field: Json) => string} key */
  #record(size, fields, key) {
    const lines = fields.map((it) => {
      const names = `key: ${quoted(key(it))}, name: ${quoted(it.name)}`;
      const fallback = it.default ? `, fallback: ${literal(it.default, it.type)}` : "";
      return `{ ${names}, cell: ${this.#ofCell(it.cell)}, offset: ${it.offset}${fallback} }`;
    });
    return this.#make("record", size, listed(lines));
  }

  /** Where the last member of a struct ends. @param {Json[]} members */
  #end(members) {
    return Math.max(0, ...members.map((it) => it.offset + this.library.cells[it.cell].size));
  }

  /** @param {string} maker @param {unknown[]} args */
  #make(maker, ...args) {
    return this.#constant(maker, `$.${maker}(${args.join(", ")})`);
  }

  /** @param {string} stem @param {string} expression */
  #constant(stem, expression) {
    const name = this.#names.get(expression) ?? `$${stem}${this.#names.size}`;
    this.#names.set(expression, name);
    return name;
  }
}

/** @param {Json[]} items @param {string} name */
function named(items, name) {
  return items.find((it) => it.name === name);
}

/** @param {string[]} items */
function listed(items) {
  const lines = items.map((it) => `${it},`);
  return lines.length === 0 ? "[]" : block("[", lines, "]").join("\n");
}
