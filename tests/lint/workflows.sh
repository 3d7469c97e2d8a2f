# shellcheck shell=bash
# The workflows, with the scripts in them and their uses of action.yml.
. tests/lib/tools.sh
need_actionlint
need_shellcheck

actionlint .github/workflows/*.yml
if grep -n -- -latest .github/workflows/*.yml; then die "expected each runner image to be named by its version"; fi

on_node_20='/(checkout@v[1-4]|setup-python@v[1-5]|upload-artifact@v[1-5]|download-artifact@v[1-6]|setup-uv@v[1-6])\b'
if grep -nE "$on_node_20" .github/workflows/*.yml action.yml; then die "expected actions that do not run on Node 20"; fi

# macOS would hide the library's path from a test program that another program starts.
. tests/lib/platforms.sh
[ "$(type -t "${runner[0]}")" = builtin ] || die "expected the shell itself to start native test programs"
