//! The part of a wheel's name that says which systems it serves.
//!
//! The limits on Linux are those of auditwheel's policies.

use crate::base::text::quoted;
use crate::generate::backend::clash::is_among;
use crate::generate::backend::packaging::{Architecture, Platform, System};

/// What every manylinux system has.
const MANYLINUX_LIBRARIES: &str = "ld-linux-aarch64.so.1 ld-linux-x86-64.so.2 libGL.so.1 \
    libICE.so.6 libSM.so.6 libX11.so.6 libXext.so.6 libXrender.so.1 libanl.so.1 libatomic.so.1 \
    libc.so.6 libdl.so.2 libgcc_s.so.1 libglib-2.0.so.0 libgobject-2.0.so.0 libgthread-2.0.so.0 \
    libm.so.6 libmvec.so.1 libnsl.so.1 libpthread.so.0 libresolv.so.2 librt.so.1 libstdc++.so.6 \
    libutil.so.1 libz.so.1";

/// The families of symbol versions, besides glibc's, that a policy limits.
const FAMILIES: [&str; 5] = ["GCC", "GLIBCXX", "CXXABI", "LIBATOMIC", "ZLIB"];

/// The minor version of a policy's glibc, and the newest version that it has of each family.
type Policy = (u32, [&'static str; 5]);

const X86_64_POLICIES: &[Policy] = &[
    (5, ["4.2.0", "3.4.8", "1.3.1", "0", "0"]),
    (12, ["4.3.0", "3.4.13", "1.3.3", "0", "1.2.2.4"]),
    (17, ["4.8.0", "3.4.19", "1.3.7", "0", "1.2.5.2"]),
    (24, ["4.8.0", "3.4.22", "1.3.10", "1.2", "1.2.5.2"]),
    (26, ["4.8.0", "3.4.22", "1.3.10", "1.2", "1.2.5.2"]),
    (27, ["7.0.0", "3.4.24", "1.3.11", "1.2", "1.2.9"]),
    (28, ["7.0.0", "3.4.24", "1.3.11", "1.2", "1.2.9"]),
    (31, ["7.0.0", "3.4.28", "1.3.12", "1.2", "1.2.9"]),
    (34, ["7.0.0", "3.4.29", "1.3.13", "1.2", "1.2.9"]),
    (35, ["12.0.0", "3.4.30", "1.3.13", "1.2", "1.2.9"]),
    (36, ["12.0.0", "3.4.30", "1.3.13", "1.2", "1.2.9"]),
    (37, ["12.0.0", "3.4.30", "1.3.13", "1.2", "1.2.12"]),
    (38, ["12.0.0", "3.4.30", "1.3.13", "1.2", "1.2.12"]),
    (39, ["14.0.0", "3.4.33", "1.3.15", "1.2", "1.2.12"]),
];

const AARCH64_POLICIES: &[Policy] = &[
    (17, ["4.7.0", "3.4.19", "1.3.7", "1.0", "1.2.5.2"]),
    (24, ["4.7.0", "3.4.22", "1.3.10", "1.2", "1.2.5.2"]),
    (26, ["7.0.0", "3.4.24", "1.3.11", "1.2", "1.2.5.2"]),
    (27, ["7.0.0", "3.4.24", "1.3.11", "1.2", "1.2.9"]),
    (28, ["7.0.0", "3.4.24", "1.3.11", "1.2", "1.2.9"]),
    (31, ["7.0.0", "3.4.28", "1.3.12", "1.2", "1.2.9"]),
    (34, ["11.0", "3.4.29", "1.3.13", "1.2", "1.2.9"]),
    (35, ["11.0", "3.4.30", "1.3.13", "1.2", "1.2.9"]),
    (36, ["11.0", "3.4.30", "1.3.13", "1.2", "1.2.9"]),
    (37, ["11.0", "3.4.30", "1.3.13", "1.2", "1.2.12"]),
    (38, ["11.0", "3.4.30", "1.3.13", "1.2", "1.2.12"]),
    (39, ["14.0.0", "3.4.33", "1.3.15", "1.2", "1.2.12"]),
];

pub(super) struct PlatformTag {
    pub(super) name: String,
    /// Why PyPI would refuse the wheel, or where it would install and fail. It follows a file's name.
    pub(super) shortfall: Option<String>,
}

impl PlatformTag {
    pub(super) fn of(platform: &Platform) -> Self {
        let machine = platform.architecture.name();
        let is_arm = platform.architecture == Architecture::Aarch64;
        let (name, shortfall) = match platform.system {
            System::Linux => match manylinux(platform) {
                Ok(minor) => (format!("manylinux_2_{minor}_{machine}"), None),
                Err(need) => (format!("linux_{machine}"), Some(beyond_manylinux(need))),
            },
            // Never plain `linux`, which pip would install on a system with glibc.
            System::Musl => (
                format!("musllinux_1_2_{machine}"),
                beyond_musllinux(platform),
            ),
            System::MacOs => {
                let machine = if is_arm { "arm64" } else { machine };
                match platform.oldest_macos.unwrap_or_default() {
                    // From macOS 11 on, installers and PyPI know only major releases.
                    (major @ 11.., minor @ 1..) => (
                        format!("macosx_{major}_0_{machine}"),
                        Some(beyond_major(major, minor)),
                    ),
                    (major, minor) => (format!("macosx_{major}_{minor}_{machine}"), None),
                }
            }
            System::Windows => (
                format!("win_{}", if is_arm { "arm64" } else { "amd64" }),
                None,
            ),
        };
        Self { name, shortfall }
    }
}

/// The glibc of the oldest policy that fits. Fails with the library or the version that none has.
fn manylinux(platform: &Platform) -> Result<u32, &str> {
    if let Some(library) = (platform.needed.iter()).find(|it| !is_among(it, MANYLINUX_LIBRARIES)) {
        return Err(library);
    }
    let policies = match platform.architecture {
        Architecture::X86_64 => X86_64_POLICIES,
        Architecture::Aarch64 => AARCH64_POLICIES,
    };
    let mut oldest = policies[0].0;
    for version in &platform.versions {
        oldest = oldest.max(first_policy_with(version, policies).ok_or(version.as_str())?);
    }
    Ok(oldest)
}

fn first_policy_with(version: &str, policies: &[Policy]) -> Option<u32> {
    let (family, number) = match version {
        "GLIBC_ABI_DT_RELR" => return Some(36),
        "CXXABI_FLOAT128" => return Some(24),
        "CXXABI_TM_1" => return Some(17),
        _ => version.split_once('_')?,
    };
    let needed = numbers(number)?;
    if family == "GLIBC" {
        let minor = *needed.get(1)?;
        // A glibc that is newer than every policy here is a tag of its own.
        return Some(
            policies
                .iter()
                .map(|it| it.0)
                .find(|it| *it >= minor)
                .unwrap_or(minor),
        );
    }
    let column = FAMILIES.iter().position(|it| *it == family)?;
    let has_it = |policy: &&Policy| numbers(policy.1[column]).is_some_and(|it| it >= needed);
    policies.iter().find(has_it).map(|it| it.0)
}

fn numbers(version: &str) -> Option<Vec<u32>> {
    version.split('.').map(|it| it.parse().ok()).collect()
}

fn beyond_manylinux(need: &str) -> String {
    format!(
        "needs {}, which no manylinux system is sure to have, so PyPI refuses its wheel; \
         link that statically, or run `auditwheel repair`",
        quoted(need)
    )
}

fn beyond_musllinux(platform: &Platform) -> Option<String> {
    let is_known = |name: &str| name.starts_with("libc.") || name == "libz.so.1";
    let library = quoted(platform.needed.iter().find(|it| !is_known(it))?);
    Some(format!(
        "needs {library}, which a system with musl may lack; \
         build with --zig, or run `auditwheel repair` on its wheel"
    ))
}

fn beyond_major(major: u32, minor: u32) -> String {
    format!(
        "needs macOS {major}.{minor}, and a wheel can ask only for {major}; \
         build with MACOSX_DEPLOYMENT_TARGET={major}.0"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_is_one_that_installers_know_and_a_shortfall_is_told() {
        use Architecture::{Aarch64, X86_64};
        use System::{Linux, MacOs, Musl, Windows};
        #[rustfmt::skip]
        let rows = [
            (Linux, X86_64, "libc.so.6", "GLIBC_2.33", None, "manylinux_2_34_x86_64", false),
            (Linux, X86_64, "libc.so.6", "GLIBC_2.42", None, "manylinux_2_42_x86_64", false),
            (Linux, X86_64, "libc.so.6", "GLIBC_PRIVATE", None, "linux_x86_64", true),
            (Linux, X86_64, "libstdc++.so.6", "GLIBCXX_3.4.99", None, "linux_x86_64", true),
            (Linux, Aarch64, "libm.so.6", "GLIBC_2.17", None, "manylinux_2_17_aarch64", false),
            (Linux, Aarch64, "libgcc_s.so.1", "GCC_11.0", None, "manylinux_2_34_aarch64", false),
            (Linux, X86_64, "libssl.so.3", "", None, "linux_x86_64", true),
            (Musl, X86_64, "libc.so", "", None, "musllinux_1_2_x86_64", false),
            (Musl, Aarch64, "libgcc_s.so.1", "GLIBC_2.0", None, "musllinux_1_2_aarch64", true),
            (MacOs, X86_64, "", "", Some((10, 12)), "macosx_10_12_x86_64", false),
            (MacOs, Aarch64, "", "", Some((15, 5)), "macosx_15_0_arm64", true),
            (Windows, X86_64, "", "", None, "win_amd64", false),
        ];
        for (system, architecture, needed, versions, oldest_macos, name, falls_short) in rows {
            let tag = PlatformTag::of(&Platform {
                system,
                architecture,
                needed: vec![needed.into()],
                versions: versions.split_whitespace().map(Into::into).collect(),
                oldest_macos,
                install_name: None,
            });
            assert_eq!((&*tag.name, tag.shortfall.is_some()), (name, falls_short));
        }
    }
}
