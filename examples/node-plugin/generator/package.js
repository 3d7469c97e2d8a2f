// The npm package.

import { readFileSync } from "node:fs";
import { extname } from "node:path";
import { UserError } from "./spelling.js";

/** @import { Json } from "./spelling.js" */

/** Our own package.json has the version of koffi that the runtime is tested with. */
const KOFFI = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).devDependencies.koffi;
const NAME = /^(@[a-z0-9-][a-z0-9._-]*\/)?[a-z0-9][a-z0-9._-]*$/;
/** @type {Record<string, string>} */
const NODE_NAMES = { linux: "linux", macos: "darwin", windows: "win32", x86_64: "x64", aarch64: "arm64" };

/** @param {Json} library */
const libraryPath = (library) => `native/${library.platform}/${library.name}`;

/** The paths of the native files, by Node's names for their platforms. @param {{libraries: Json[]}} settings */
export function packedLibraries({ libraries }) {
  /** @type {Record<string, string[]>} */
  const paths = {};
  for (const library of libraries) {
    const parts = library.platform.split("-");
    const [system, architecture] = [NODE_NAMES[parts[0]], NODE_NAMES[parts.at(-1)]];
    if (!system || !architecture) throw new UserError(`expected a platform that Node has, found ${library.platform}`);
    paths[`${system}-${architecture}`] = [...(paths[`${system}-${architecture}`] ?? []), libraryPath(library)];
  }
  return paths;
}

/** @param {Json} request */
function packageName({ model, interface: library, package: settings }) {
  const name = settings?.name ?? (library ?? model).name.toLowerCase().replace(/^_+/, "");
  if (NAME.test(name) && name.length <= 214) return name;
  throw new UserError(`expected a lower-case name such as \`@acme/knn\` under [package.node], found \`${name}\``);
}

/** @param {string} text */
function dependency(text) {
  const [, name, range] = /^(@?[^@]+)@(.+)$/.exec(text) ?? [];
  if (name) return [name, range];
  throw new UserError(`expected a dependency such as \`ndarray@^1.0\`, found \`${text}\``);
}

/** The text of package.json. @param {Json} request */
export function manifest(request) {
  const { model, interface: library, package: settings } = request;
  const constants = "./dlpack/constants.js";
  const hasOwnEntry = settings?.sources.some((/** @type {Json} */ it) => it.name === "index.js");
  const entry = library ? `./${hasOwnEntry ? "index" : library.name}.js` : constants;
  const fields = {
    name: packageName(request),
    version: library?.version ?? `${model.version}.0`,
    type: "module",
    main: entry,
    exports: { ".": entry, "./dlpack": constants, "./*": "./*" },
    ...(library && {
      engines: { node: ">=20.10" },
      dependencies: { koffi: `^${KOFFI}`, ...Object.fromEntries(settings?.dependencies.map(dependency) ?? []) },
    }),
    ...(settings && metadata(settings)),
  };
  return `${JSON.stringify(fields, (_, value) => value ?? undefined, 2)}\n`;
}

/** @param {Json} settings */
function metadata(settings) {
  const { description, license, authors, repository, homepage, documentation, keywords } = settings;
  const platforms = Object.keys(packedLibraries(settings)).map((it) => it.split("-"));
  return {
    description,
    license,
    author: authors[0],
    contributors: authors.length > 1 ? authors.slice(1) : null,
    repository: repository && { url: repository },
    homepage: homepage ?? documentation,
    keywords,
    os: [...new Set(platforms.map(([system]) => system))],
    cpu: [...new Set(platforms.map(([, architecture]) => architecture))],
  };
}

/** dlpack-gen makes the archive, and copies in each `file`. @param {Json} request @param {Json[]} generated */
export function tarball(request, generated) {
  /** @type {{libraries: Json[], legal_files: Json[], sources: Json[], readme: Json}} */
  const { libraries, legal_files, sources, readme } = request.package;
  const entries = [
    ...generated,
    ...libraries.map((it) => ({ path: libraryPath(it), file: it.file })),
    ...[...legal_files, ...sources].map((it) => ({ path: it.name, file: it.file })),
    ...(readme ? [{ path: `README${extname(readme.name)}`, file: readme.file }] : []),
  ];
  // These are the names that `npm pack` would give.
  const stem = packageName(request).replace("@", "").replace("/", "-");
  return {
    format: "tar_gz",
    path: `${stem}-${request.interface.version}.tgz`,
    entries: entries.map((entry) => ({ ...entry, path: `package/${entry.path}` })),
  };
}
