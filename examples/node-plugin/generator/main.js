// The protocol: one request on stdin, and one reply on stdout.

import { readdirSync, readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { constants, tables } from "./abi.js";
import { declarations } from "./declarations.js";
import { manifest, packedLibraries, tarball } from "./package.js";
import { UserError } from "./spelling.js";
import { wrapper } from "./wrapper.js";

/** @import { Json } from "./spelling.js" */

/** dlpack-gen leaves out each function that needs any other. */
const KINDS = [
  ...["number", "enum", "text", "path", "blob", "tensor", "given_tensor", "object", "stream"],
  ...["optional", "tuple", "array", "list", "record", "error", "callback", "view"],
  ...["interface_file", "hold"],
];
const RUNTIME = new URL("../runtime/", import.meta.url);

/** @param {string} banner @param {Record<string, string>} sources */
function withBanner(banner, sources) {
  return Object.entries(sources).map(([path, text]) => ({ path, content: `// ${banner}\n\n${text}` }));
}

/** The hand-written part of every wrapper. */
function runtime() {
  const names = readdirSync(RUNTIME).filter((name) => /\.[jt]s$/.test(name));
  return Object.fromEntries(names.sort().map((it) => [`dlpack/${it}`, readFileSync(new URL(it, RUNTIME), "utf8")]));
}

/** @param {Json} request */
function generate(request) {
  const { banner, wrapper_banner, interface: library, options } = request;
  const files = withBanner(banner, constants(request));
  // Several libraries can share a folder, so the runtime is there with or without one.
  if (options.helpers || library)
    files.push(...withBanner(banner, { ...runtime(), "dlpack/tables.js": tables(request) }));
  if (library) {
    const sources = {
      [`${library.name}.js`]: wrapper(library, request.package ? packedLibraries(request.package) : null),
      [`${library.name}.d.ts`]: declarations(library),
    };
    files.push(...withBanner(wrapper_banner, sources));
  }
  if (options.build_files) files.push({ path: "package.json", content: manifest(request) });
  return files;
}

/** @param {Json} request */
function answer(request) {
  const { protocol, options } = request;
  if (protocol !== 1) throw new UserError(`expected protocol 1, found ${protocol}`);
  const [unknown] = [...Object.keys(options.settings), ...(options.namespace ? ["namespace"] : [])];
  if (unknown) throw new UserError(`expected no settings and no namespace, found \`${unknown}\``);
  const files = generate(request);
  return request.package ? { packages: [tarball(request, files)] } : { files };
}

const request = /** @type {Json} */ (await json(process.stdin));
/** @type {Json} */
const reply = { functions: true, kinds: KINDS };
try {
  Object.assign(reply, answer(request));
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  reply.diagnostics = [{ severity: "error", message: error.message }];
}
process.stdout.write(JSON.stringify(reply));
