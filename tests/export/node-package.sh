# shellcheck shell=bash
# The Node plugin's README and tutorial, and its packages, installed outside the checkout.
. tests/lib/export.sh
. tests/lib/docs.sh
need_node
build_plain
readme=$ROOT/examples/node-plugin/README.md
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The source is that of a new library, and the manifest one that shares this checkout's builds.
with_program cargo build --quiet --package dlpack-gen
dlpack-gen() { with_program "${CARGO_TARGET_DIR:-$ROOT/target}/debug/dlpack-gen" "$@"; }
(cd "$work" && dlpack-gen new geom >/dev/null 2>&1)
new_crate "$work/geom" geom 'lib.crate-type = ["cdylib"]'
sed -i 's/edition =/version = "0.1.0", &/' "$work/geom/Cargo.toml"
printf 'format = 1\nbuild.profile = "dev"\n' >"$work/geom/dlpack-gen.toml"

echo "the README"
cd "$work/geom" || exit
export NPM_CONFIG_PREFER_OFFLINE=true NPM_CONFIG_LOGLEVEL=error CARGO_NET_OFFLINE=true
typescript=$(node -p "require('$NODE_MODULES/typescript/package.json').version")
eval "$(doc_example "$readme" sh 1 | sed "s/ typescript$/&@$typescript/")" >"$work/said" 2>&1 || die "$(cat "$work/said")"
run_example() {
    doc_example "$readme" ts "$1" >main.mts
    diff <(doc_example "$readme" text "$1") <(eval "$(doc_example "$readme" sh 2)")
}
run_example 1
diff <(doc_example "$ROOT/docs/plugins.md" js) <(sed -n '/^export function lengths/,/^}/p' node_modules/geom/geom.js)

wav=(--interface "$ROOT/examples/wav/wav.toml" --library "$EXPORT/plain/${LIBRARY/fixture/wav}")
mkdir "$work/wav"
pack_wav() { (cd "$work/wav" && dlpack-gen pack --lang node "${wav[@]}" "$@" 2>&1); }
pack_wav >/dev/null
pack_wav --out again >/dev/null
cmp "$work"/wav/{dist,again}/wav-*.tgz

echo "a package's settings"
mkdir "$work/wav/own"
echo 'export { level as loudness } from "./wav.js";' >"$work/wav/own/index.js"
cat >"$work/wav/dlpack-gen.toml" <<'END'
format = 1
package.node = { name = "@acme/wav", sources = "own", dependencies = ["koffi@>=3"] }
metadata = { description = 'Says "hello" \ there', license = "MIT", authors = ["Ada <ada@example.com>"] }
END
pack_wav >/dev/null
npm install "$work"/wav/dist/*.tgz >/dev/null
run_example 2
node --input-type=module <<'END'
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { loudness } from "@acme/wav";

assert.equal(loudness({ data: new Float32Array([0.5]), shape: [1, 1] }, 0, 0), 0.5);
const read = (name) => readFileSync(`node_modules/@acme/wav/${name}`, "utf8");
const { description, license, author, os, dependencies } = JSON.parse(read("package.json"));
assert.deepEqual([description, license, author.name], ['Says "hello" \\ there', "MIT", "Ada"]);
assert.deepEqual([os, dependencies], [[process.platform], { koffi: ">=3" }]);
assert.match(read("NOTICE-dlpack-gen.txt"), /Apache/);
END

for setting in 'name = "Wav"' 'dependencies = ["ndarray"]' 'settings.colour = "red"'; do
    printf 'format = 1\npackage.node.%s\n' "$setting" >"$work/wav/dlpack-gen.toml"
    if said=$(pack_wav); then die "packed with $setting"; fi
    grep -q '^error: node: expected .*, found' <<<"$said" || die "$said"
done
