//! A back end in another program: one request on its stdin, one reply on its stdout.

#[cfg(feature = "cli")]
mod pack;
mod subset;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use subprocess::Exec;

use self::subset::{Subset, emptied, listed};
use super::kinds::{Kind, Kinds};
use super::packaging::{Job, Packed};
use super::protocol::{Diagnostic, Severity};
use super::{Backend, LANGUAGES, Language, Options, Reply, Request};
use crate::base::encoding::{Decoded, decode};
use crate::base::error::{Error, Result};
use crate::base::limits::PLUGIN_OUTPUT_BYTES;
use crate::base::process::{Child, command};
use crate::base::text::{printable, quoted, suggestion};
use crate::model::Model;
use crate::model::interface::Interface;
use crate::spec::config::Config;

const REPLY_FORM: &str = r#"`{"files": [{"path": "...", "content": "..."}]}`"#;

/// How to run a plugin.
#[derive(Clone, Debug)]
pub(crate) struct Plugin {
    pub(crate) name: String,
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<String>,
    /// Its working directory, where that is not ours.
    pub(crate) directory: Option<PathBuf>,
    pub(crate) timeout: Duration,
}

impl Plugin {
    /// The program `dlpack-gen-NAME` on the PATH.
    pub(crate) fn on_path(name: &str) -> Result<Self> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if name.is_empty() || !name.bytes().all(is_plain) {
            let message = format!("expected a language's name, found {}", quoted(name));
            return Err(Error::new(message).help(built_in_for(name)));
        }
        Ok(Self {
            name: name.into(),
            program: format!("dlpack-gen-{name}").into(),
            arguments: Vec::new(),
            directory: None,
            timeout: Duration::from_secs(60),
        })
    }

    /// Whether it is in the config or on the PATH.
    pub(crate) fn exists(name: &str, config: Option<&Config>) -> bool {
        config.is_some_and(|it| it.plugin(name).is_some())
            || Self::on_path(name).is_ok_and(|it| which::which(it.program).is_ok())
    }

    /// Fails unless the language is built in, or has a plugin.
    pub(crate) fn check_known(language: &str, config: &Config) -> Result<(), String> {
        match Language::exists(language) || Self::exists(language, Some(config)) {
            true => Ok(()),
            false => Err(built_in_for(language)),
        }
    }

    pub(crate) fn advice_for_missing(name: &str) -> String {
        let (shown, otherwise) = (printable(name), built_in_for(name));
        format!(
            "put dlpack-gen-{shown} on the PATH, or give its command under [plugins.{shown}] in \
             dlpack-gen.toml\n{otherwise}"
        )
    }

    /// The plugin for a language, as the config has it or else from the PATH.
    pub(crate) fn new(language: &str, config: Option<&Config>) -> Result<Self> {
        let mut plugin = Self::on_path(language)?;
        let Some((config, table)) = config.and_then(|it| Some((it, it.plugin(language)?))) else {
            return Ok(plugin);
        };
        if let Some(timeout) = &table.timeout_seconds {
            plugin.timeout = Duration::from_secs(timeout.value.unsigned_abs());
        }
        if let Some((program, arguments)) = table.command.split_first() {
            let folder;
            (plugin.program, folder) = config.program(program)?;
            plugin.arguments = arguments
                .iter()
                .map(|argument| argument.value.clone())
                .collect();
            plugin.directory = Some(folder);
        }
        Ok(plugin)
    }

    fn start(&self, request: Vec<u8>) -> Result<Child> {
        let start = |command| Child::start(self.directory.iter().fold(command, Exec::cwd), request);
        let started = command(&self.program, &self.arguments).and_then(start);
        started.map_err(|cause| {
            let (name, program) = (&self.name, quoted(&self.program.to_string_lossy()));
            let error = Error::new(format!(
                "cannot run {program}, the plugin for `{name}`: {cause}"
            ));
            if cause.kind() == io::ErrorKind::PermissionDenied {
                return error.help("make it executable");
            } else if self.directory.is_some() {
                return error;
            }
            error.help(Self::advice_for_missing(name))
        })
    }
}

/// Advice for someone who may have meant no plugin.
fn built_in_for(name: &str) -> String {
    let by_extension = Language::of_file(format!("x.{}", name.replace('+', "p")).as_ref());
    let advice = match by_extension {
        Some(language) => format!("did you mean `{}`?", language.name),
        None => suggestion(name, LANGUAGES.iter().map(|language| language.name)),
    };
    format!("for a built-in language, {advice}")
}

impl Reply {
    /// Fails with what is wrong, to follow the plugin's name in a sentence.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        let Decoded { text, is_lossy, .. } = decode(bytes);
        let reply = match is_lossy {
            true => Err("expected UTF-8, found another encoding".into()),
            false => serde_json::from_str(&text).map_err(|cause| quoted(&cause.to_string())),
        };
        reply.map_err(|cause| {
            let start: String = text.chars().take(80).collect();
            format!(
                "wrote no valid JSON reply: {cause}; its output starts {}, and should be only \
                 {REPLY_FORM}",
                quoted(&start)
            )
        })
    }
}

impl Backend for Plugin {
    fn generate(&self, model: &Model, options: &Options) -> Result<Reply> {
        self.ask(&Request::new(model, None, options))
    }

    fn wraps_plain(&self) -> bool {
        true
    }

    fn wrap(
        &self,
        model: &Model,
        interface: &Interface,
        options: &Options,
    ) -> Result<Option<Reply>> {
        let reply = self.ask_to_wrap(Request::new(model, Some(interface), options))?;
        Ok(reply.functions.then_some(reply))
    }

    #[cfg(feature = "cli")]
    fn pack(&self, job: &Job<'_>) -> Result<Option<Packed>> {
        self.make_packages(job)
    }
}

impl Plugin {
    /// Sends the part of the request's interface that the plugin supports, and warns of the rest.
    fn ask_to_wrap(&self, mut request: Request) -> Result<Reply> {
        let Some(whole) = &request.interface.take() else {
            return self.ask(&request);
        };
        let subset = Subset::new(whole, &self.kinds(&request, whole));
        if subset.interface.callables().next().is_none() && !subset.left_out.is_empty() {
            let lacking = subset.left_out.into_iter().flat_map(|(_, kinds)| kinds);
            return Err(Error::new(format!(
                "the plugin for `{}` can wrap no function of `{}`, since it does not support {}",
                self.name,
                whole.name,
                listed(&lacking.collect())
            )));
        }
        let warnings = Vec::from_iter(subset.warnings().map(|message| Diagnostic {
            severity: Severity::Warning,
            message,
        }));
        request.interface = Some(subset.interface);
        let mut reply = self.ask(&request)?;
        reply.diagnostics.extend(warnings);
        Ok(reply)
    }

    /// Asks with an empty interface, which has nothing that the plugin could fail to know.
    fn kinds(&self, request: &Request, whole: &Interface) -> Kinds {
        let empty = Request::new(&request.model, Some(&emptied(whole)), &request.options);
        // An older plugin may need a function. Any other failure comes again with the real request.
        match self.ask(&empty).ok().and_then(|reply| reply.kinds) {
            Some(names) => names.iter().filter_map(|it| Kind::named(it)).collect(),
            None => Kind::ASSUMED.into(),
        }
    }

    fn ask(&self, request: &Request) -> Result<Reply> {
        let request = serde_json::to_vec(request)
            .map_err(|cause| Error::new(format!("cannot encode the request: {cause}")))?;
        let mut child = self.start(request)?;
        let output = child.output(self.timeout, PLUGIN_OUTPUT_BYTES);
        output
            .and_then(|bytes| Reply::parse(&bytes))
            .map_err(|failure| {
                let error = Error::new(format!("the plugin for `{}` {failure}", self.name));
                match child.kill() {
                    stderr if stderr.is_empty() => error,
                    stderr => error.help(format!("its stderr ends:\n{stderr}")),
                }
            })
    }
}
