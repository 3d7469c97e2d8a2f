//! Keeps the lines between markers fresh inside a hand-written file.

mod choice;
pub(crate) mod comments;
mod context;
mod form;
mod lines;
pub(crate) mod marker;
pub(crate) mod merge;
pub(crate) mod rows;
mod settings;
pub(crate) mod template;

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use self::choice::Index;
use self::marker::Region;
use self::settings::{Docs, Settings, Text, choose};
use crate::base::document::Spanned;
use crate::base::encoding::decode;
use crate::base::error::{Error, Problem, Problems, Result};
use crate::base::limits::TARGET_FILE_BYTES;
use crate::base::source::Source;
use crate::base::text::{shown, suggestion};
use crate::generate::backend::Language;
use crate::model::Model;
use crate::spec::config::{Config, TemplateTable};

/// A file's bytes with every region rewritten, and every other byte as it was.
pub(crate) fn refresh(
    path: &Path,
    bytes: &[u8],
    model: &Model,
    config: Option<&Config>,
) -> Result<Vec<u8>> {
    let decoded = decode(bytes);
    let source = Source::new(shown(path), &*decoded.text);
    let too_large = || {
        let (name, limit) = (&source.name, TARGET_FILE_BYTES >> 20);
        Error::new(format!("{name} would grow past the limit of {limit} MiB"))
    };
    let file = File {
        model,
        language: Language::of_file(path),
        templates: config.map_or(&[], |config| &config.file.templates.0),
        is_lossy: decoded.is_lossy,
    };

    let mut problems = Problems::default();
    let (mut edits, mut added) = (Vec::new(), 0);
    for region in marker::find(path, &source, &mut problems) {
        let old = &source.text[region.body.clone()];
        let Some(new) = problems.keep(file.body(&region, old)) else {
            continue;
        };
        added += new.len() as u64;
        if added > TARGET_FILE_BYTES {
            return Err(too_large());
        }
        match decoded.is_lossy {
            true => {
                let changes = changed_words(region.body.start, old, &new);
                if changes.iter().any(|it| it.1.contains('\u{fffd}')) {
                    let problem =
                        Problem::at(&region.begin, "a comment that is not Unicode must move");
                    problems.push(problem.help("save the file as UTF-8"));
                }
                edits.extend(changes);
            }
            false => edits.push((region.body, new)),
        }
    }
    problems.finish()?;
    let fresh = decoded.spliced(&edits);
    (fresh.len() as u64 <= TARGET_FILE_BYTES)
        .then_some(fresh)
        .ok_or_else(too_large)
}

/// What the regions of one file share.
struct File<'a> {
    model: &'a Model,
    language: Option<&'static Language>,
    templates: &'a [(Text, TemplateTable)],
    is_lossy: bool,
}

impl File<'_> {
    /// What goes between a region's markers, with their indentation and line ending.
    fn body(&self, region: &Region<'_>, old: &str) -> Result<String> {
        let Some((item, words)) = region.words.split_first() else {
            let problem = Problem::at(&region.begin, "the region does not say what it holds");
            return Err(problem.help(suggestion("", rows::items(self.model))).into());
        };
        let item = Spanned {
            value: item.key.value.to_owned(),
            place: item.key.place.clone(),
        };
        let settings = Settings::read(words, self.templates)?;
        let mut text = self.generated(region, &item, &settings)?;
        if self.is_lossy {
            // The file's encoding is unknown, and only ASCII means the same in all of them.
            if !settings.is_ascii() {
                let message = "the region's settings are not ASCII, and the file is not Unicode";
                let problem = Problem::at(&region.begin, message);
                return Err(problem.help("save the file as UTF-8").into());
            }
            text = text.replace(|character: char| !character.is_ascii(), "_");
        }
        // A doc that quotes a marker must not become one.
        let text = marker::disarmed(&text);
        let indented = text.lines().map(|line| match line {
            "" => "\n".into(),
            _ => format!("{}{line}\n", region.indent),
        });
        let mut text: String = indented.collect();
        if settings.docs == Some(Docs::Keep) {
            let new = region.comments.split(&text);
            if new.iter().any(|line| !line.trailing.trim().is_empty()) {
                let message = "`docs=keep` could not tell this template's comments from yours";
                return Err(Problem::at(&region.begin, message).into());
            }
            text = merge::with_comments(&region.comments.split(old), &new);
        }
        if settings.line.is_some() {
            text = merge::with_spacing(old, &text);
        }
        Ok(text.replace('\n', region.line_ending))
    }

    fn generated(&self, region: &Region<'_>, item: &Text, settings: &Settings) -> Result<String> {
        let model = self.model;
        let targets = model.targets.iter().map(|it| (it.triple.as_str(), it));
        let target = (settings.target.as_ref())
            .map_or(Ok(&model.targets[0]), |it| choose(it, "target", targets))?;
        let all = rows::rows(model, &item.value, target)
            .ok_or_else(|| settings::unknown(item, "item", rows::items(model)))?;
        let earlier = settings.version.as_ref().map(|version| {
            let earlier = version.value.parse().and_then(|it| model.at_version(it));
            earlier.map_err(|why| Problem::at(&version.place, why))
        });
        let earlier = earlier.transpose()?;
        let present = rows::rows(earlier.as_ref().unwrap_or(model), &item.value, target);
        let present = present.ok_or_else(|| {
            let message = format!("`{}` came after this region's version", item.value);
            Problem::at(&item.place, message)
        })?;
        let index = Index::new(&item.value, &all, model);
        let listed = choice::listed(&index, &present, settings, &model.name)?;
        match &settings.line {
            Some(line) => lines::render(line, &listed, &index, settings, region.comments),
            None => form::render(region, &listed, settings, self.language),
        }
    }
}

/// Edits of only the words that differ, so that a kept comment keeps its bytes in any encoding.
fn changed_words(start: usize, old: &str, new: &str) -> Vec<(Range<usize>, String)> {
    let is_end = |it: char| it.is_ascii() && !it.is_ascii_alphanumeric();
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive(is_end)));
    let diff = similar::TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_slices(&old, &new);
    let (mut edits, mut end) = (Vec::new(), start);
    for change in diff.ops() {
        let start = end;
        end += old[change.old_range()].concat().len();
        if change.tag() != similar::DiffTag::Equal {
            edits.push((start..end, new[change.new_range()].concat()));
        }
    }
    edits
}
