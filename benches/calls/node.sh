# shellcheck shell=bash
# Calls from Node.js, through the example plugin.
. benches/calls/wrappers.bash
need_node
generate_wrapper node

ln -s "$NODE_MODULES" "$CALLS/node/node_modules"
cp benches/calls/node*.js "$CALLS/node"
node "$CALLS/node/node.js"
