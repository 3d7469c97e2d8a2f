// The JavaScript module of a library.

import { Converters } from "./converters.js";
import * as spell from "./spelling.js";
import { Body } from "./steps.js";

/** @import { Json } from "./spelling.js" */

/** @param {Json} library @param {Record<string, string[]> | null} packed The native files of a package. */
export function wrapper(library, packed) {
  const converters = new Converters(library);

  /** @param {string} head @param {Json} callable */
  function definition(head, callable) {
    const parameters = spell.callerParameters(callable).map((it) => {
      return spell.valueName(it) + (it.default ? ` = ${spell.literal(it.default, it.type)}` : "");
    });
    return spell.block(`${head}(${parameters.join(", ")}) {`, new Body(callable, converters).lines());
  }

  /** @param {{name: string, functions: Json[]}} item */
  function defineClass(item) {
    const members = item.functions.map((it) => definition(spell.memberHead(it, item), it));
    const len = spell.lenOf(item);
    if (len) members.push(spell.block("get length() {", [`return Number(this.${spell.methodName(len, item)}());`]));
    return spell.block(`export class ${spell.typeName(item.name)} extends $.Handle {`, spell.spaced(members));
  }

  /** @type {Record<string, Json[]>} */
  const { enums, constants, errors, classes, functions } = library;
  const items = [
    ...enums.map((it) => spell.defineEnum(spell.typeName(it.name), it.members)),
    constants.map((it) => `export const ${spell.constantName(it)} = ${spell.literal(it.value, it.type)};`),
    ...errors.map((it) => defineError(spell.typeName(it.name), it.variants)),
    ...classes.map(defineClass),
    ...functions.map((it) => definition(`export function ${spell.valueName(it)}`, it)),
  ];
  return spell.fileText([
    ['import * as $ from "./dlpack/internal.js";'],
    ['export * from "./dlpack/public.js";'],
    [`const $library = new $.Library(${spell.quoted(library.name)}, ${spell.quoted(packed)});`],
    ...items,
    converters.definitions(),
  ]);
}

/** @param {string} name @param {Json[]} variants */
function defineError(name, variants) {
  const names = variants.map(spell.variantName);
  return [
    `export class ${name} extends $.DLPackError {}`,
    ...names.map((variant) => `${name}.${variant} = $.variant(${name}, ${spell.quoted(variant)});`),
  ];
}
