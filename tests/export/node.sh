# shellcheck shell=bash
# The Node plugin: the fixture's cases, careless callers, made-up signatures and interface files, all under tsc --strict.
. tests/lib/export.sh
need_node
build_plain
ln -sfn "$NODE_MODULES" "$EXPORT/node_modules"

generate_wrapper node
generate_renamed node
made_up node node_driver
for interface in examples/wav/wav tests/export/plain/{edge,holding}; do
    dlpack_gen --interface "$interface.toml" --lang node --out "$EXPORT/node-${interface##*/}" >/dev/null
done

work=$EXPORT/node-tests
rm -rf "$work"
cp -r tests/export/node "$work"
for folder in "$work" "$MADE_UP/node_driver"; do
    echo '{"type": "module"}' >"$folder/package.json"
done
tsc --strict --module nodenext --target es2023 --lib esnext --types node --typeRoots "$NODE_MODULES/@types" \
    "$work"/*.ts "$MADE_UP/node_driver/main.ts" "$EXPORT/node/gamma.d.ts"
node "$EXPORT/node/gamma.js"

# A small young generation is full from the start, so that only a leak makes the process grow.
node=(node --expose-gc --max-semi-space-size=1)
FIXTURE_IS_BUILT=1 tests/export/plugin-cases node "${node[@]}" "$work/runner.js"
with_library current "${node[@]}" --test-reporter=dot "$work/careless.js"
with_library plain "${node[@]}" --test-reporter=dot "$work/plain.js"
with_library made_up node "$MADE_UP/node_driver/main.js"

echo "a plugin with fewer kinds may leave out their cases, and no others"
cat >"$work/dlpack-gen-fewer" <<'END'
#!/bin/sh
dlpack-gen-node | sed 's/,"path","blob",/,"blob",/'
END
chmod +x "$work/dlpack-gen-fewer"
# replay CASE FUNCTION: prints what Node's runner did, but says that this case is left out.
replay() {
    sed "s/^$1\t.*/$1\tLEFT_OUT\t$2/" "$EXPORT/node.tsv" >"$work/cases"
    touch "$work"/{growth,stale,missing}
    (cd "$work" && PATH=$work:$PATH FIXTURE_IS_BUILT=1 "$ROOT/tests/export/plugin-cases" fewer cat)
}
replay path join_path 2>/dev/null | grep -x 'fewer: .* 0 failures, 1 left out'
if replay blob reverse_blob >"$work/said" 2>&1; then die "a case was left out with no cause"; fi
grep -q ', 1 failures$' "$work/said"
