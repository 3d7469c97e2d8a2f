# shellcheck shell=bash
# The Node plugin's own source. Its runtime imports generated files, so the types are checked in a copy that has them.
. tests/lib/tools.sh
need_node
biome check --error-on-warnings

work=$ROOT/target/node-lint
rm -rf "$work"
dlpack_gen --lang node --out "$work" >/dev/null
cp -r examples/node-plugin/{generator,runtime,package.json} "$work"
cp "$work"/node/dlpack/{constants.*,tables.js} "$work/runtime"
ln -s "$NODE_MODULES" "$work/node_modules"
cd "$work" || exit
tsc --strict --checkJs --noEmit --module nodenext --lib esnext --types node generator/*.js runtime/*.js
