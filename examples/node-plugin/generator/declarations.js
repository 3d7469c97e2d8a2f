// The TypeScript declarations of a library. They say what callers see, so they come from its types and not its plans.

import { ARRAY_NAMES } from "../runtime/arrays.js";
import * as spell from "./spelling.js";

/** @import { Json } from "./spelling.js" */

const { block, comment, typeName } = spell;

/** @param {Json} library */
export function declarations(library) {
  /** @type {Record<string, Json[]>} */
  const { enums, constants, records, errors, classes, functions } = library;
  return spell.fileText([
    comment(library, ["@packageDocumentation"]),
    ['import { DLPackError, Handle, type Shaped, type TensorLike } from "./dlpack/public.js";'],
    // Without the second, TypeScript would take every declaration here for an export.
    ['export * from "./dlpack/public.js";', "export {};"],
    ...enums.map(declareEnum),
    constants.flatMap((it) => [...comment(it), `export const ${spell.constantName(it)}: ${typeOf(it.type, false)};`]),
    ...records.flatMap(declareRecord),
    ...errors.flatMap(declareError),
    ...classes.map(declareClass),
    ...functions.map((it) => signature(`export function ${spell.valueName(it)}`, it)),
  ]);
}

/** @param {Json} type @param {boolean} goesIn An argument can take more forms than a result has. @returns {string} */
function typeOf(type, goesIn) {
  const readonly = goesIn ? "readonly " : "";
  switch (type.kind) {
    case "scalar":
      if (spell.isBigInt(type.name)) return goesIn ? "number | bigint" : "bigint";
      return type.name === "bool" ? "boolean" : "number";
    case "text":
    case "path":
      return "string";
    case "blob":
      return "Uint8Array";
    case "stream":
      return "number | bigint";
    case "enum":
    case "handle":
      return typeName(type.name);
    case "record":
      return typeName(type.name) + (goesIn ? ".Input" : "");
    case "tensor":
      return tensorType(type, goesIn);
    case "view":
      return tensorType(type.of, false);
    case "optional":
      return `${type.of.kind === "callback" ? `(${typeOf(type.of, goesIn)})` : typeOf(type.of, goesIn)} | null`;
    case "list":
      return `${goesIn ? "ReadonlyArray" : "Array"}<${typeOf(type.of, goesIn)}>`;
    case "array":
      return `${readonly}[${Array(type.length).fill(typeOf(type.of, goesIn)).join(", ")}]`;
    case "tuple":
      return `${readonly}[${type.items.map((/** @type {Json} */ it) => typeOf(it, goesIn)).join(", ")}]`;
    case "callback": {
      /** @type {Json[]} */
      const parameters = type.parameters;
      const listed = parameters.map((it, index) => `argument${index}: ${typeOf(it, false)}`).join(", ");
      return `(${listed}) => ${type.returns ? typeOf(type.returns, true) : "void"}`;
    }
  }
  throw new Error(`no type for ${type.kind}`);
}

/** @param {{dtype: Json, dtypes: Json[]}} type @param {boolean} goesIn */
function tensorType({ dtype, dtypes }, goesIn) {
  const arrays = (dtype ? [dtype] : dtypes).map((it) => ARRAY_NAMES[it.name] ?? "Uint8Array");
  return (goesIn ? "TensorLike" : "Shaped") + (arrays.length > 0 ? `<${[...new Set(arrays)].join(" | ")}>` : "");
}

/** @param {Json} item A parameter or a field. */
function canBeLeftOut(item) {
  return item.default !== null || ["optional", "stream"].includes(item.type.kind);
}

/** The words for a `@param` or `@returns` tag. @param {Json[]} spans @param {Json} type */
function tagText(spans, type) {
  const { kind, shape } = spell.required(type);
  const written = spell.inert(spans.map((it) => (it.is_code ? `\`${it.text}\`` : it.text)).join(""));
  const extents = kind === "tensor" && shape?.map((/** @type {number | null} */ it) => it ?? "?");
  return `${written}${extents ? ` Its shape is \`[${extents.join(", ")}]\`.` : ""}`.trim();
}

/** @param {string} head @param {Json} callable */
function signature(head, callable) {
  const parameters = spell.callerParameters(callable);
  const listed = parameters.map((it, index) => {
    const mark = parameters.slice(index).every(canBeLeftOut) ? "?" : "";
    return `${spell.valueName(it)}${mark}: ${typeOf(it.type, true)}`;
  });
  const { returns, throws } = callable;
  const tags = [
    ...parameters.map((it) => [`@param ${spell.valueName(it)}`, tagText(it.doc, it.type)]),
    ["@returns", returns && tagText(callable.returns_doc, returns)],
    ["@throws", throws && `{${typeName(throws)}}`],
  ];
  const result = callable.kind === "constructor" ? "" : `: ${returns ? typeOf(returns, false) : "void"}`;
  const written = tags.filter(([, text]) => text).map((it) => it.join(" "));
  return [...comment(callable, written), `${head}(${listed.join(", ")})${result};`];
}

/** @param {Json} item */
function declareEnum(item) {
  const name = typeName(item.name);
  const type = `export type ${name} = (typeof ${name})[keyof typeof ${name}];`;
  return [...comment(item), ...spell.declareEnum(name, item.members), type];
}

/** @param {Json} item */
function declareClass(item) {
  /** @type {Json[]} */
  const functions = item.functions;
  const members = functions.flatMap((it) => signature(spell.memberHead(it, item), it));
  if (!functions.some((it) => it.kind === "constructor")) members.unshift("private constructor();");
  if (spell.lenOf(item)) members.push("get length(): number;");
  // A private name keeps two classes with the same methods apart.
  return [
    ...comment(item),
    ...block(`export class ${typeName(item.name)} extends Handle {`, ["#private;", ...members]),
  ];
}

/** As a result it is `Options`, and as an argument `Options.Input`. @param {Json} item */
function declareRecord(item) {
  const name = typeName(item.name);
  /** @param {boolean} goesIn */
  const fields = (goesIn) =>
    item.fields.flatMap((/** @type {Json} */ it) => {
      const mark = goesIn && canBeLeftOut(it) ? "?" : "";
      return [...comment(it), `${spell.fieldName(it)}${mark}: ${typeOf(it.type, goesIn)};`];
    });
  return [
    [...comment(item), ...block(`export interface ${name} {`, fields(false))],
    [...comment(item), ...block(`interface ${name}$Input {`, fields(true))],
    namespace(name, ["Input"]),
  ];
}

/** @param {Json} item */
function declareError(item) {
  const name = typeName(item.name);
  /** @type {Json[]} */
  const variants = item.variants;
  /** @param {Json} it */
  const field = (it) => [...comment(it), `readonly ${spell.errorFieldName(it)}: ${typeOf(it.type, false)};`];
  return [
    [...comment(item), `export class ${name} extends DLPackError {}`],
    ...variants.map((it) => {
      const opening = `declare class ${name}$${spell.variantName(it)} extends ${name} {`;
      return [...comment(it), ...block(opening, ["#private;", ...it.fields.flatMap(field)])];
    }),
    namespace(name, variants.map(spell.variantName)),
  ];
}

/** Its members are declared outside it, where their names hide none of the library's. @param {string} name @param {string[]} members */
function namespace(name, members) {
  const aliases = members.map((it) => `export { ${name}$${it} as ${it} };`);
  return block(`export namespace ${name} {`, aliases);
}
