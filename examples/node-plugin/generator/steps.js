// A function's body: a line or two for each step of its plan. The plan decides the order, and this only spells it.

import { block, quoted, valueName } from "./spelling.js";

/** @import { Converters } from "./converters.js" */
/** @import { Json } from "./spelling.js" */

/** A pointer goes as an integer, which koffi passes on as it is. */
const POINTER = "uintptr_t";
/** @type {Record<string, string>} */
const C_TYPES = { bool: "bool", f32: "float", f64: "double", isize: "intptr_t", usize: "size_t" };
/** @type {Record<string, string>} */
const FAILS_IF = { nonzero: "$returned", zero: "!$returned", negative: "$returned < 0", null: "!$returned" };

/** @param {string} scalar */
function scalarType(scalar) {
  return C_TYPES[scalar] ?? `${scalar.startsWith("u") ? "uint" : "int"}${scalar.slice(1)}_t`;
}

/** @param {Json} slot An input or an output. */
function cType({ converter, is_optional }) {
  if (converter.kind === "number" && !is_optional) return scalarType(converter.name);
  return converter.kind === "enum" && !is_optional ? "int32_t" : POINTER;
}

export class Body {
  /** @param {Json} callable @param {Converters} converters */
  constructor(callable, converters) {
    this.callable = callable;
    this.converters = converters;
    /** @type {{inputs: Json[], outputs: Json[], outputs_size: number, steps: Json[]}} */
    this.plan = callable.plan;
    this.callStep = this.plan.steps.find((it) => it.step === "call");
  }

  lines() {
    const { inputs, steps } = this.plan;
    const callbacks = inputs.filter((it) => it.converter.kind === "callback");
    const hasCallback = callbacks.map((it) => `${this.#argument(it.index)} != null`).join(" || ");
    const lastConversion = steps.findLast((it) => ["check", "lend"].includes(it.step));
    const lines = steps.flatMap((it) => [
      ...this.#spell(it),
      ...(it === lastConversion ? ["$call.checkLoans();"] : []),
    ]);
    return [
      `const $call = $.Call.begin(${hasCallback});`,
      ...block("try {", lines, "} finally {"),
      "  $call.end();",
      "}",
    ];
  }

  /** @param {Json} step @returns {string[]} */
  #spell(step) {
    switch (step.step) {
      case "bind":
        return this.#bind(step);
      case "check":
      case "lend": {
        const input = this.plan.inputs[step.input];
        const { name, type } = this.callable.parameters[step.input];
        const converter = this.converters.ofInput(input, type);
        const call = `$call.forInput(${step.input}${input.is_held ? ", true" : ""})`;
        return [`const $in${step.input} = ${converter}.toC(${call}, ${this.#argument(step.input)}, ${quoted(name)});`];
      }
      case "check_disjoint":
        return [`$call.checkDisjoint(${step.first}, ${step.second});`];
      case "hold": {
        const { kind, index } = step.by;
        return [`$call.hold(${step.held}, ${kind === "argument" ? this.#argument(index) : `$out${index}`});`];
      }
      case "give":
        return [`$call.give(${step.input});`];
      case "call":
        return this.#call(step);
      case "test_failure":
        return [`if (${FAILS_IF[step.when]}) throw ${this.#failure(step)};`];
      case "take":
        return [`const $out${step.output} = ${this.#take(step)};`];
      case "check_result":
        return ["$call.checkResult();"];
      case "release":
        // `$call.end()` does them all.
        return [];
      case "return": {
        const result = this.#result(step.reading);
        const isConstructor = this.callable.kind === "constructor";
        return [`return ${isConstructor ? `Object.setPrototypeOf(${result}, new.target.prototype)` : result};`];
      }
    }
    throw new Error(`no spelling for the step ${step.step}`);
  }

  /** @param {Json} step */
  #bind({ symbol, checksum, message }) {
    /** @param {string} name @param {unknown[]} signature */
    const bound = (name, signature) => `const $${name} = ${this.converters.binder(signature)}();`;
    /** @type {{returns: Json, arguments: Json[]}} */
    const { returns, arguments: passed } = this.callStep;
    const parameters = passed.map((it) => (it.kind === "input" ? cType(this.plan.inputs[it.index]) : POINTER));
    let result = "void";
    if (returns.kind === "status") result = scalarType(returns.type);
    if (returns.kind === "field") result = cType(this.plan.outputs[0]);
    const lines = [bound("function", [symbol, result, parameters, ...(checksum ? [checksum] : [])])];
    if (message)
      lines.push(bound("message", [message.symbol, "str", message.status ? [scalarType(message.status)] : []]));
    return lines;
  }

  /** @param {Json} step */
  #call({ arguments: passed, returns, zeroes_outputs }) {
    const { outputs, outputs_size: size } = this.plan;
    /** @type {Record<string, (index: number) => string>} */
    const spellings = {
      input: (index) => `$in${index}`,
      output: (index) => `$outputs.address + ${outputs[index].offset}`,
      outputs: () => "$outputs.address",
      null: () => "0",
      error: () => "$call.error.address",
    };
    const args = passed.map((/** @type {Json} */ it) => spellings[it.kind](it.index));
    const needsOutputs = outputs.length > (returns.kind === "field" ? 1 : 0);
    return [
      ...(needsOutputs ? [`const $outputs = $call.outputs(${size});`] : []),
      ...(needsOutputs && zeroes_outputs ? [`$outputs.bytes(${size}).fill(0);`] : []),
      `${returns.kind === "void" ? "" : "const $returned = "}$function(${args.join(", ")});`,
    ];
  }

  /** @param {Json} step */
  #failure({ when, report }) {
    if (report.kind === "status") {
      const errors = report.throws ? `, ${this.converters.ofError(report.throws)}` : "";
      return `$call.failure($returned, ${this.converters.helper(report.whole_message, "str")}${errors})`;
    }
    const usual = `${quoted(`\`${report.symbol}\` returned `)} + ${when === "null" ? "null" : "Number($returned)"}`;
    const own = report.message ? `$message(${report.message.status ? "$returned" : ""}) || ` : "";
    return `new $.DLPackError("FAILED", ${own}${usual})`;
  }

  /** @param {Json} step */
  #take({ output, only_if, defers_failure }) {
    const { converter } = this.plan.outputs[output];
    const [name, value] = [this.converters.of(converter), this.#output(output)];
    const cannotFail = converter.kind === "number";
    const taken = cannotFail ? `${name}.fromC($call, ${value})` : `$call.take(${name}, ${value}, ${defers_failure})`;
    return only_if === null ? taken : `${this.#output(only_if)} ? ${taken} : null`;
  }

  /** What the caller passed. @param {number} index */
  #argument(index) {
    return this.plan.inputs[index].is_receiver ? "this" : valueName(this.callable.parameters[index]);
  }

  /** What C gave. @param {number} index */
  #output(index) {
    if (index === 0 && this.callStep.returns.kind === "field") return "$returned";
    const { converter, offset } = this.plan.outputs[index];
    return `${this.converters.of(converter)}.get($outputs${offset > 0 ? `.plus(${offset})` : ""})`;
  }

  /** @param {Json} reading @returns {string} */
  #result(reading) {
    if (reading.kind === "field") return `$out${reading.index}`;
    if (reading.kind === "tuple")
      return `[${reading.items.map((/** @type {Json} */ it) => this.#result(it)).join(", ")}]`;
    // A single value that is absent was taken as null.
    const content = this.#result(reading.of);
    return reading.of.kind === "field" ? content : `${this.#output(reading.index)} ? ${content} : null`;
  }
}
