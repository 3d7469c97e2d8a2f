# shellcheck shell=bash
# New crates use the derive and the build-script library by git URL, with the manual's examples.
. tests/lib/tools.sh
. tests/lib/docs.sh

# new_crate NAME DEPENDENCIES
new_crate() {
    mkdir -p "$WORK/$1/src"
    printf '[package]\nname = "%s"\nedition = "2021"\n%s\n' "$1" "$2" >"$WORK/$1/Cargo.toml"
    # The repository's versions and profile, so that its built dependencies serve here too.
    sed -n '/^\[profile/,$p' Cargo.toml >>"$WORK/$1/Cargo.toml"
    cp Cargo.lock "$WORK/$1"
}

# prints NAME TEXT
prints() {
    local output
    output=$(cd "$WORK/$1" && cargo run --quiet)
    [ "$output" = "$2" ] || die "$1 printed '$output'; expected '$2'"
}

new_crate plain "[dependencies]
dlpack-core = { git = \"$REPOSITORY\" }"
doc_example README.md rust 1 >"$WORK/plain/src/main.rs"
prints plain "uint8[2, 4, 3] on cpu"

new_crate renamed "[dependencies]
tensors = { package = \"dlpack-core\", git = \"$REPOSITORY\" }"
doc_example README.md rust 1 | sed 's/dlpack_core/tensors/; s/#\[dlpack(shape/#[dlpack(crate = tensors, shape/' >"$WORK/renamed/src/main.rs"
prints renamed "uint8[2, 4, 3] on cpu"

new_crate scripted "$(doc_example docs/config.md toml 2 | sed "s|path = \"[^\"]*\"|git = \"$REPOSITORY\"|")"
cp examples/downstream/devices.toml "$WORK/scripted"
doc_example docs/config.md rust 1 >"$WORK/scripted/build.rs"
{
    doc_example docs/config.md rust 2
    echo 'fn main() { print!("{:?}", abi::DLDeviceType(65)) }'
} >"$WORK/scripted/src/main.rs"
prints scripted kDLTernNPU

# One new device in the spec reaches the runtime's strings, with no other edit.
git clone --quiet "$REPOSITORY" "$WORK/edited"
sed -i.old 's/^# Element types$/[[enum.member]]\nname = "kDLFresh"\nvalue = 22/' "$WORK/edited/spec/dlpack.toml"
(cd "$WORK/edited" && dlpack-gen >/dev/null)
new_crate fresh '[dependencies]
dlpack-core = { path = "../edited/dlpack-core", default-features = false }'
echo 'fn main() {
    let device: dlpack_core::abi::DLDevice = "fresh:1".parse().unwrap();
    print!("{} {device}", device.device_type.0)
}' >"$WORK/fresh/src/main.rs"
prints fresh "22 fresh:1"
