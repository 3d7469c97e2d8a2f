//! Where a built library can run, as its file says.

use std::collections::BTreeSet;

use object::elf::{DF_1_PIE, DT_FLAGS_1, ELFOSABI_GNU, ELFOSABI_NONE};
use object::macho::PLATFORM_MACOS;
use object::read::elf::ElfFile64;
use object::read::macho::{LoadCommandVariant, MachOFile64};
use object::{File, ImportFlags, Object, ObjectKind};

/// A sentence that says why no package can hold a library.
type Refusal = Box<dyn std::error::Error>;

const EXECUTABLE: &str = "it is a program; expected a shared library";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Platform {
    pub(crate) system: System,
    pub(crate) architecture: Architecture,
    /// The shared libraries that it is linked to.
    pub(crate) needed: Vec<String>,
    /// On Linux, the symbol versions that it takes from those, such as `GLIBC_2.34`.
    pub(crate) versions: BTreeSet<String>,
    /// The oldest macOS that loads it, as major and minor.
    pub(crate) oldest_macos: Option<(u32, u32)>,
    /// On macOS, where the programs that link to it will look for it.
    pub(crate) install_name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum System {
    /// With glibc, or with no C library at all.
    Linux,
    /// Linux with musl, such as Alpine.
    Musl,
    MacOs,
    Windows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Architecture {
    X86_64,
    Aarch64,
}

impl Platform {
    pub(crate) fn of(bytes: &[u8]) -> Result<Self, Refusal> {
        let file = File::parse(bytes)?;
        let architecture = match file.architecture() {
            object::Architecture::X86_64 => Architecture::X86_64,
            object::Architecture::Aarch64 => Architecture::Aarch64,
            other => return Err(format!("it is for {other:?}; expected x86_64 or aarch64").into()),
        };
        if file.kind() == ObjectKind::Executable {
            return Err(EXECUTABLE.into());
        }
        let mut needed = Vec::new();
        for library in file.import_libraries()? {
            needed.push(String::from_utf8_lossy(library?.name()).into_owned());
        }
        let mut platform = Self {
            system: System::Windows,
            architecture,
            needed,
            versions: BTreeSet::new(),
            oldest_macos: None,
            install_name: None,
        };
        match &file {
            File::Pe64(_) => {}
            File::MachO64(file) => {
                platform.system = System::MacOs;
                platform.oldest_macos = Some(oldest_macos(file)?.ok_or("it is not for macOS")?);
                platform.install_name = install_name_of(file)?;
            }
            File::Elf64(file) => {
                platform.system = linux_of(file, &platform.needed)?;
                platform.versions = versions_of(file)?;
            }
            _ => return Err("expected a 64-bit ELF, Mach-O or PE file".into()),
        }
        Ok(platform)
    }

    /// `linux-x86_64`, `macos-aarch64` and so on.
    pub(crate) fn name(&self) -> String {
        let system = match self.system {
            System::Linux => "linux",
            System::Musl => "linux-musl",
            System::MacOs => "macos",
            System::Windows => "windows",
        };
        format!("{system}-{}", self.architecture.name())
    }
}

impl System {
    pub(crate) fn file_name(self, library: &str) -> String {
        match self {
            Self::Linux | Self::Musl => format!("lib{library}.so"),
            Self::MacOs => format!("lib{library}.dylib"),
            Self::Windows => format!("{library}.dll"),
        }
    }
}

impl Architecture {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::Aarch64 => "aarch64",
        }
    }
}

fn linux_of(file: &ElfFile64<'_>, needed: &[String]) -> Result<System, Refusal> {
    let mut entries = file.elf_dynamic_table()?.iter();
    if entries.any(|it| it.tag == DT_FLAGS_1 && it.val & DF_1_PIE.0 != 0) {
        return Err(EXECUTABLE.into());
    }
    // Android's C library is `libc.so`, as musl's is.
    let is_linux = [ELFOSABI_NONE, ELFOSABI_GNU].contains(&file.elf_header().e_ident.os_abi)
        && file.section_by_name(".note.android.ident").is_none();
    match needed
        .iter()
        .map(String::as_str)
        .find(|it| it.starts_with("libc."))
    {
        None | Some("libc.so.6") if is_linux => Ok(System::Linux),
        Some(name) if is_linux && (name == "libc.so" || name.starts_with("libc.musl")) => {
            Ok(System::Musl)
        }
        _ => Err("it is for neither glibc nor musl".into()),
    }
}

/// The loader demands a symbol's version even if the symbol is weak.
fn versions_of(file: &ElfFile64<'_>) -> object::Result<BTreeSet<String>> {
    let mut versions = BTreeSet::new();
    for import in file.imports()? {
        if let ImportFlags::Elf { version, .. } = import?.flags() {
            versions.extend(version.map(|it| String::from_utf8_lossy(it).into_owned()));
        }
    }
    // Packed relocations need a version that no symbol has.
    if file.section_by_name(".relr.dyn").is_some() {
        versions.insert("GLIBC_ABI_DT_RELR".into());
    }
    Ok(versions)
}

fn oldest_macos(file: &MachOFile64<'_>) -> object::Result<Option<(u32, u32)>> {
    let (endian, mut commands) = (file.endian(), file.macho_load_commands()?);
    while let Some(command) = commands.next()? {
        let version = match command.variant()? {
            LoadCommandVariant::BuildVersion(it, ..)
                if it.platform.get(endian) == PLATFORM_MACOS =>
            {
                it.minos
            }
            LoadCommandVariant::VersionMin(it)
                if command.cmd() == object::macho::LC_VERSION_MIN_MACOSX =>
            {
                it.version
            }
            _ => continue,
        };
        let version = version.get(endian);
        return Ok(Some((version.major().into(), version.minor().into())));
    }
    Ok(None)
}

fn install_name_of(file: &MachOFile64<'_>) -> object::Result<Option<String>> {
    let mut commands = file.macho_load_commands()?;
    while let Some(command) = commands.next()? {
        if let LoadCommandVariant::IdDylib(it) = command.variant()? {
            let name = command.string(file.endian(), it.dylib.name)?;
            return Ok(Some(String::from_utf8_lossy(name).into()));
        }
    }
    Ok(None)
}
