// Names, literals and comments, as JavaScript spells them.

/** @typedef {any} Json A part of the request. schemas/plugin-request.json describes it. */

/** A mistake in the user's settings, which becomes a diagnostic. */
export class UserError extends Error {}

/** @param {string} text */
const words = (text) => new Set(text.trim().split(/\s+/));

/** Keywords, and the names that generated code uses. Its own names start with `$`, as no library's can. */
const TAKEN = words(`
  arguments await break case catch class const continue debugger default delete do else enum eval export extends false
  finally for function if implements import in instanceof interface let new null package private protected public
  return static super switch then this throw true try typeof undefined var void while with yield
  Array BigInt64Array BigUint64Array Float32Array Float64Array Infinity Int16Array Int32Array Int8Array NaN Number Object
  ReadonlyArray Uint16Array Uint32Array Uint8Array
  Arrangement DLPackError Handle Shaped Tensor TensorLike TypedArray Uncopied uncopied
`);
/** `await` would call a member named `then`. */
const TAKEN_IN_OBJECT = words("close constructor then");
const TAKEN_IN_CLASS = words("arguments caller constructor length name prototype then");
const TAKEN_IN_ERROR = words("cause constructor message name stack status then toString");

/** @param {string} name @param {Set<string>} taken */
function escaped(name, taken = TAKEN) {
  if (!/^[A-Za-z]/.test(name)) return `_${name}`;
  return taken.has(name) ? `${name}_` : name;
}

/** Of a function or a parameter. @param {Json} item */
export const valueName = (item) => escaped(item.cased.camel);
/** @param {Json} item */
export const constantName = (item) => escaped(item.cased.upper);
/** @param {string} name */
export const typeName = (name) => escaped(name[0].toUpperCase() + name.slice(1));
/** @param {Json} item */
export const variantName = (item) => escaped(item.cased.pascal, new Set());
/** @param {Json} field */
export const fieldName = (field) => escaped(field.cased.camel, new Set());
/** @param {Json} field */
export const errorFieldName = (field) => escaped(field.cased.camel, TAKEN_IN_ERROR);

/** A class with a `len` also gets the property `length`. @param {Json} owner */
export const lenOf = (owner) => owner.functions.find((/** @type {Json} */ it) => it.special === "len");

/** @param {Json} method @param {Json} owner */
export function methodName({ cased }, owner) {
  return cased.camel === "length" && lenOf(owner) ? "length_" : escaped(cased.camel, TAKEN_IN_OBJECT);
}

/** What comes before the parameters of a class's function. @param {Json} callable @param {Json} owner */
export function memberHead(callable, owner) {
  if (callable.kind === "constructor") return "constructor";
  if (callable.kind === "function") return `static ${escaped(callable.cased.camel, TAKEN_IN_CLASS)}`;
  return `${callable.special === "property" ? "get " : ""}${methodName(callable, owner)}`;
}

/** The parameters that callers write. A stream goes last, where they can leave it out. @param {Json} callable */
export function callerParameters(callable) {
  /** @type {Json[]} */
  const parameters = callable.parameters.slice(callable.kind === "method" ? 1 : 0);
  return parameters.sort((one, other) => Number(one.type.kind === "stream") - Number(other.type.kind === "stream"));
}

/** A number holds only 53 bits. @param {string} scalar */
export const isBigInt = (scalar) => ["i64", "u64", "isize", "usize"].includes(scalar);

/** @param {Json} type */
export const required = (type) => (type.kind === "optional" ? type.of : type);

/** Any text or JSON, as JavaScript that means the same. @param {unknown} value */
export const quoted = (value) => JSON.stringify(value);

/** A constant or a default. @param {Json} value @param {Json} type */
export function literal(value, type) {
  const { name } = required(type);
  switch (value.kind) {
    case "none":
      return "null";
    case "integer":
      return isBigInt(name) ? `${value.value}n` : value.value;
    case "float": {
      const number = Number(value.value.replace("inf", "Infinity"));
      return Object.is(number, -0) ? "-0" : String(name === "f32" ? Math.fround(number) : number);
    }
    case "variant":
      return `${typeName(name)}.${variantName(value)}`;
    default:
      return quoted(value.value);
  }
}

/** Keeps the author's text from ending a comment, or from being a tag or HTML. @param {string} text */
export function inert(text) {
  /** @type {Record<string, string>} */
  const entities = { "<": "&lt;", "@": "&#64;" };
  const outsideCode = text.replace(/`[^`\n]*`|<|(?<!\w)@/g, (found) => entities[found] ?? found);
  return outsideCode.replaceAll("*/", "*\\/");
}

/** The lines of an item's doc comment. @param {Json} item @param {string[]} tags */
export function comment({ doc, notes }, tags = []) {
  const lines = [...(doc ? inert(doc).split("\n") : []), ...tags];
  if (notes?.deprecated != null) lines.push(`@deprecated ${inert(notes.deprecated)}`);
  if (notes?.is_hidden) lines.push("@hidden");
  if (lines.length < 2) return lines.map((line) => `/** ${line} */`);
  return ["/**", ...lines.map((line) => ` * ${line}`.trimEnd()), " */"];
}

/** @param {string} opening @param {string[]} lines @param {string} closing */
export function block(opening, lines, closing = "}") {
  return [opening, ...lines.map((line) => line && `  ${line}`), closing];
}

/** Groups of lines, with an empty line between them. @param {string[][]} groups */
export function spaced(groups) {
  return groups.filter((group) => group.length > 0).flatMap((group, index) => (index > 0 ? ["", ...group] : group));
}

/** @param {string[][]} groups */
export const fileText = (groups) => `${spaced(groups).join("\n")}\n`;

/** An object of named numbers. @param {string} name @param {Json[]} members @param {(member: Json) => string} key */
export function defineEnum(name, members, key = variantName) {
  const lines = members.map((member) => `${key(member)}: ${member.value},`);
  return block(`export const ${name} = Object.freeze({`, lines, "});");
}

/** Its declaration. @param {string} name @param {Json[]} members @param {(member: Json) => string} key */
export function declareEnum(name, members, key = variantName) {
  const lines = members.flatMap((member) => [...comment(member), `readonly ${key(member)}: ${member.value};`]);
  return block(`export const ${name}: {`, lines, "};");
}
