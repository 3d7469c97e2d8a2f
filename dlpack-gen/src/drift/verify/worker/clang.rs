//! Runs bindgen.
//!
//! bindgen evaluates macros by itself: it knows no casts, widths or redefinitions, and drops what
//! it cannot follow. So each macro is also put in a constant, a probe, for clang to evaluate.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::rc::Rc;

use bindgen::callbacks::{
    DiscoveredItem, DiscoveredItemId, MacroParsingBehavior, ParseCallbacks, SourceLocation, Token,
    TokenKind,
};

use crate::base::limits::HEADER_DECLARATIONS;
use crate::drift::verify::declarations::{Dialect, Job, Location, Pass};

/// What a probe's name has in front of the macro's.
pub(super) const PROBE: &str = "dlpack_gen_probe_";

const STDINT: &str = include_str!("include/stdint.h");
const STDDEF: &str = include_str!("include/stddef.h");
const STDBOOL: &str = include_str!("include/stdbool.h");
const STANDARD_HEADERS: [(&str, &str); 6] = [
    ("stdint.h", STDINT),
    ("stddef.h", STDDEF),
    ("stdbool.h", STDBOOL),
    ("inttypes.h", "#include <stdint.h>\n"),
    ("cstdint", "#include <stdint.h>\n"),
    ("cstddef", "#include <stddef.h>\n"),
];

const LIMITS: &str = include_str!("include/limits.h");
const SIZES: &str = "#include <stddef.h>\n";

const POSIX_TYPES: &str = include_str!("include/posix.h");

/// What libraries' headers often include for a type or two.
const LIBRARY_HEADERS: [(&str, &str); 4] = [
    ("stdarg.h", "typedef __builtin_va_list va_list;\n"),
    ("stdio.h", include_str!("include/stdio.h")),
    ("stdlib.h", SIZES),
    ("string.h", SIZES),
];

/// The folder of those that serve only if the user names no folder with the real ones.
const FALLBACKS: &str = "fallbacks";
const FALLBACK_HEADERS: [(&str, &str); 12] = [
    (
        "assert.h",
        "#define assert(condition)\n#define static_assert _Static_assert\n",
    ),
    ("errno.h", ""),
    ("float.h", ""),
    ("limits.h", LIMITS),
    ("math.h", ""),
    (
        "stdalign.h",
        "#define alignas _Alignas\n#define alignof _Alignof\n",
    ),
    ("sys/types.h", POSIX_TYPES),
    ("time.h", "#include <sys/types.h>\n"),
    ("unistd.h", "#include <sys/types.h>\n"),
    ("climits", "#include <limits.h>\n"),
    ("cstdlib", SIZES),
    ("cstring", SIZES),
];

/// A header in Rust, and what that text leaves out.
#[derive(Debug, Default)]
pub(super) struct Translation {
    pub(super) rust: String,
    /// By the name in Rust.
    pub(super) locations: HashMap<String, Location>,
    pub(super) enums: HashSet<String>,
    /// Those that may be integers. Their values in `rust` mean nothing; their probes' do.
    pub(super) macros: BTreeSet<String>,
}

/// Compiles one header, and remembers from pass to pass which macros are integers.
pub(super) struct Compiler<'a> {
    job: &'a Job,
    integers: BTreeSet<String>,
    others: BTreeSet<String>,
}

impl<'a> Compiler<'a> {
    pub(super) fn new(job: &'a Job) -> Result<Self, String> {
        for (name, text) in STANDARD_HEADERS {
            write(job, name, text)?;
        }
        if job.library_macros.is_some() {
            for (name, text) in LIBRARY_HEADERS {
                write(job, name, text)?;
            }
            for (name, text) in FALLBACK_HEADERS {
                write(job, &format!("{FALLBACKS}/{name}"), text)?;
            }
        }
        Ok(Self {
            job,
            integers: BTreeSet::new(),
            others: BTreeSet::new(),
        })
    }

    pub(super) fn translate(&mut self, pass: &Pass) -> Result<Translation, String> {
        loop {
            let translation = match self.run(pass, &self.integers) {
                Ok(translation) => translation,
                Err(errors) if self.integers.is_empty() => {
                    let (dialect, triple) = (pass.dialect, &pass.target.triple);
                    return Err(format!(
                        "it does not compile as {dialect} for {triple}\n{errors}"
                    ));
                }
                // A macro may be an integer in one pass only.
                Err(_) => {
                    self.integers.clear();
                    continue;
                }
            };
            if translation.locations.len() > HEADER_DECLARATIONS + self.integers.len() {
                return Err(format!(
                    "it has more than the limit of {HEADER_DECLARATIONS} declarations"
                ));
            }
            let is_new = |name: &&String| {
                let is_wanted = self.job.library_macros.iter().all(|it| it.contains(*name));
                is_wanted && !self.integers.contains(*name) && !self.others.contains(*name)
            };
            let new: Vec<String> = translation.macros.iter().filter(is_new).cloned().collect();
            if new.is_empty() {
                return Ok(translation);
            }
            self.sift(pass, &new);
        }
    }

    /// Sorts macros by whether their probes compile, halving a batch that does not.
    fn sift(&mut self, pass: &Pass, macros: &[String]) {
        if self.run(pass, self.integers.iter().chain(macros)).is_ok() {
            self.integers.extend(macros.iter().cloned());
        } else if let [only] = macros {
            self.others.insert(only.clone());
        } else {
            let (left, right) = macros.split_at(macros.len() / 2);
            self.sift(pass, left);
            self.sift(pass, right);
        }
    }

    fn run<'m>(
        &self,
        pass: &Pass,
        probed: impl IntoIterator<Item = &'m String>,
    ) -> Result<Translation, String> {
        let probe = |name| {
            format!("#ifdef {name}\nstatic const long long {PROBE}{name} = ({name}) | 0;\n#endif\n")
        };
        let probes: String = probed.into_iter().map(probe).collect();
        let language = match pass.dialect {
            Dialect::C => ["-xc", "-std=gnu11"],
            Dialect::Cpp => ["-xc++", "-std=gnu++17"],
        };
        let scratch = self.job.scratch.to_string_lossy().into_owned();
        let fallbacks = format!("{scratch}/{FALLBACKS}");
        let folders = (std::iter::once(&scratch).chain(&self.job.include_dirs))
            .chain([&fallbacks])
            .chain(&self.job.near_dirs);
        let listener = Listener::default();
        let mut wanted = bindgen::CodegenConfig::TYPES | bindgen::CodegenConfig::VARS;
        wanted.set(
            bindgen::CodegenConfig::FUNCTIONS,
            self.job.library_macros.is_some(),
        );
        let bindings = bindgen::builder()
            .header(&self.job.header)
            .header(write(self.job, "dlpack-gen-probes.h", &probes)?)
            .clang_args(language)
            // The stand-ins for the system's headers declare no functions, which inline code may call.
            .clang_arg("-Wno-implicit-function-declaration")
            .clang_args(["-nostdinc", "-w", "-ferror-limit=5"])
            // For WebAssembly, functions are hidden by default, and bindgen would skip them.
            .clang_arg("-fvisibility=default")
            // With no version, clang takes a macOS so old that it has no thread-local variables.
            .clang_arg(format!(
                "--target={}",
                pass.target.triple.replace("darwin", "macosx11")
            ))
            .clang_args(folders.map(|folder| format!("-I{folder}")))
            .detect_include_paths(false)
            .formatter(bindgen::Formatter::None)
            .generate_comments(false)
            // So that a library's `int64_t ids[4]` is not taken for a pointer to one number.
            .array_pointers_in_arguments(self.job.library_macros.is_some())
            .prepend_enum_name(false)
            .disable_name_namespacing()
            .with_codegen_config(wanted)
            .parse_callbacks(Box::new(listener.clone()))
            .generate()
            .map_err(|cause| match cause {
                bindgen::BindgenError::ClangDiagnostic(errors) => errors,
                other => other.to_string(),
            })?;
        Ok(Translation {
            rust: bindings.to_string(),
            ..listener.0.take()
        })
    }
}

/// Writes a file in the scratch folder, and gives its path.
fn write(job: &Job, name: &str, text: &str) -> Result<String, String> {
    let path = job.scratch.join(name);
    let written = fs::create_dir_all(path.parent().unwrap_or(&job.scratch))
        .and_then(|()| fs::write(&path, text));
    written.map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
    Ok(path.to_string_lossy().into())
}

#[derive(Clone, Debug, Default)]
struct Listener(Rc<RefCell<Translation>>);

impl ParseCallbacks for Listener {
    fn will_parse_macro(&self, name: &str) -> MacroParsingBehavior {
        let definition = format!("#define {name} ");
        match (STANDARD_HEADERS.iter())
            .chain(&LIBRARY_HEADERS)
            .chain(&FALLBACK_HEADERS)
            .any(|(_, text)| text.contains(&definition))
        {
            true => MacroParsingBehavior::Ignore,
            false => MacroParsingBehavior::Default,
        }
    }

    /// Gives a macro that may be an integer a body that bindgen keeps, and so locates.
    fn modify_macro(&self, name: &str, tokens: &mut Vec<Token>) {
        let rules_it_out = |token: &Token| {
            token.raw.ends_with(b"\"")
                || matches!(&*token.raw, b"{" | b"__declspec" | b"__attribute__")
        };
        let may_be_integer = tokens.len() > 1 && !tokens.iter().any(rules_it_out);
        tokens.truncate(1);
        if may_be_integer {
            tokens.push((TokenKind::Literal, &b"0"[..]).into());
            self.0.borrow_mut().macros.insert(name.into());
        }
    }

    fn new_item_found(
        &self,
        _: DiscoveredItemId,
        item: DiscoveredItem,
        at: Option<&SourceLocation>,
    ) {
        let mut translation = self.0.borrow_mut();
        let name = match item {
            DiscoveredItem::Enum { final_name } => {
                translation.enums.insert(final_name.clone());
                final_name
            }
            DiscoveredItem::Struct { final_name, .. }
            | DiscoveredItem::Union { final_name, .. }
            | DiscoveredItem::Function { final_name }
            | DiscoveredItem::Constant { final_name } => final_name,
            DiscoveredItem::Alias { alias_name, .. } => alias_name,
            _ => return,
        };
        if let Some((at, file)) = at.and_then(|at| Some((at, at.file_name.clone()?))) {
            let offset = at.byte_offset;
            translation
                .locations
                .entry(name)
                .or_insert(Location { file, offset });
        }
    }
}
