// DLPack's own numbers, from the request's `model`.

import { comment, constantName, declareEnum, defineEnum, fileText, typeName } from "./spelling.js";

/** @import { Json } from "./spelling.js" */

/** Every 64-bit target has the same layouts. */
const TARGET = "x86_64-unknown-linux-gnu";

/** The runtime imports DLPack's by these names, whatever a project calls its spec. @param {Json} constant */
const nameOf = (constant) => /^DLPACK_([A-Z].*)/.exec(constant.name)?.[1] ?? constantName(constant);

/** The constants and enums, for users. @param {Json} request */
export function constants({ model, statuses }) {
  /** @type {[Json[], Json[]]} */
  const [numbers, enums] = [model.constants, model.enums];
  const definitions = [
    numbers.map((it) => `export const ${nameOf(it)} = ${it.value};`),
    ...enums.map((it) => defineEnum(typeName(it.name), it.members)),
    defineEnum("STATUSES", statuses, constantName),
  ];
  const declarations = [
    numbers.flatMap((it) => [...comment(it), `export const ${nameOf(it)}: ${it.value};`]),
    // These enums are open, so each type has every number.
    ...enums.map((it) => [
      ...comment(it),
      ...declareEnum(typeName(it.name), it.members),
      `export type ${typeName(it.name)} = number;`,
    ]),
    ["/** The ways in which a call can fail. */", ...declareEnum("STATUSES", statuses, constantName)],
  ];
  return { "dlpack/constants.js": fileText(definitions), "dlpack/constants.d.ts": fileText(declarations) };
}

/** What the runtime needs to know, so that it holds no number of its own. @param {Json} request */
export function tables({ model, error_bytes, most_items }) {
  /** @param {(layout: Json, fields: Json[]) => unknown} describe */
  const byStruct = (describe) =>
    Object.fromEntries(
      model.structs.map((/** @type {Json} */ it) => [it.name, describe(it.layouts[TARGET], it.fields)]),
    );
  /** @type {Json[]} */
  const devices = model.enums.find((/** @type {Json} */ it) => it.name === "DLDeviceType").members;
  /** @type {Json[]} */
  const dtypes = model.dtypes.scalars;
  const values = {
    ERROR_BYTES: error_bytes,
    MOST_ITEMS: most_items,
    SIZES: byStruct((layout) => layout.size),
    OFFSETS: byStruct((layout, fields) =>
      Object.fromEntries(fields.map((it, at) => [it.name, layout.fields[at].offset])),
    ),
    DTYPES: dtypes.map(({ name, code, bits }) => ({ name, code: code.value, bits })),
    DEVICE_TYPES: devices.map((it) => ({
      name: it.short_name,
      value: it.value,
      isCpuReadable: it.facts.includes("cpu_readable"),
    })),
  };
  return fileText(
    Object.entries(values).map(([name, it]) => [`export const ${name} = ${JSON.stringify(it, null, 2)};`]),
  );
}
