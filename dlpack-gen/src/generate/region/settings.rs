//! The settings of one region, from its marker and from the config's template that it names.

use super::marker::Word;
use crate::base::document::{Identifier, Keyed, Spanned};
use crate::base::error::{Problem, Result};
use crate::base::text::{quoted, suggestion};
use crate::generate::backend::{Form, LANGUAGES, Language};
use crate::spec::config::TemplateTable;

pub(super) type Text = Spanned<String>;
/// What a setting is about, and what it says of it.
pub(super) type Pairs = Vec<(Text, Text)>;

const KEYS: &str = "line sep last gap line_for type only except owner version rename alias docs \
                    template target lang case prefix map";
/// The keys that only a language's own forms have, and those that only `line` has.
const FORM_KEYS: [&str; 4] = ["lang", "case", "prefix", "map"];
const LINE_KEYS: [&str; 6] = ["sep", "last", "gap", "line_for", "type", "target"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Docs {
    On,
    Off,
    /// The region's comments are the project's own.
    Keep,
}

#[derive(Default)]
pub(super) struct Settings {
    pub(super) form: Option<Form>,
    pub(super) language: Option<&'static Language>,
    /// The placeholder that a form's names are spelled as.
    pub(super) case: Option<&'static str>,
    pub(super) prefix: String,
    pub(super) map: Option<String>,
    pub(super) line: Option<Text>,
    pub(super) separator: String,
    pub(super) last: String,
    pub(super) gap: Option<Text>,
    pub(super) lines_for: Pairs,
    pub(super) types: Pairs,
    pub(super) target: Option<Text>,
    pub(super) docs: Option<Docs>,
    pub(super) owner: Option<Text>,
    pub(super) version: Option<Text>,
    pub(super) only: Vec<Text>,
    pub(super) except: Vec<Text>,
    pub(super) renames: Pairs,
    pub(super) aliases: Pairs,
}

impl Settings {
    /// Reads the words after a marker's item. They add to its template's lists, and replace the rest.
    pub(super) fn read(words: &[Word<'_>], templates: &[(Text, TemplateTable)]) -> Result<Self> {
        let mut settings = Self::default();
        for word in words.iter().filter(|word| word.key.value == "template") {
            let names = templates.iter().map(|(name, it)| (name.value.as_str(), it));
            let given = word.required_value()?;
            if templates.is_empty() {
                let message = format!("unknown template {}", quoted(&given.value));
                let help = "a template is a table [template.NAME] in dlpack-gen.toml";
                return Err(Problem::at(&given.place, message).help(help).into());
            }
            settings.take(choose(given, "template", names)?)?;
        }
        for word in words {
            settings.read_word(word)?;
        }
        let has_line = settings.line.is_some();
        for Word { key, value } in words {
            let name = quoted(key.value);
            if has_line && (value.is_none() || FORM_KEYS.contains(&key.value)) {
                let problem =
                    Problem::at(&key.place, format!("{name} has no effect beside `line`"));
                return Err(problem
                    .help("write it into the line, or leave it out")
                    .into());
            } else if !has_line && LINE_KEYS.contains(&key.value) {
                return Err(Problem::at(&key.place, format!("{name} needs a `line`")).into());
            }
        }
        Ok(settings)
    }

    /// Whether all that the settings put into a region's lines is ASCII.
    pub(super) fn is_ascii(&self) -> bool {
        let lists = [&self.lines_for, &self.types, &self.renames, &self.aliases];
        let spellings = lists.into_iter().flatten().map(|(_, spelling)| spelling);
        let texts = spellings.chain(&self.line).chain(&self.gap);
        (texts.map(|it| &it.value))
            .chain([&self.prefix, &self.separator, &self.last])
            .chain(&self.map)
            .all(|it| it.is_ascii())
    }

    fn take(&mut self, table: &TemplateTable) -> Result<()> {
        let single = [
            ("line", &table.line),
            ("sep", &table.separator),
            ("last", &table.last),
            ("gap", &table.gap),
            ("target", &table.target),
            ("docs", &table.docs),
            ("owner", &table.owner),
            ("version", &table.version),
        ];
        for (key, value) in single {
            value.iter().try_for_each(|value| self.set(key, value))?;
        }
        let pairs = |Keyed(pairs): &Keyed<Text>| pairs.clone();
        self.lines_for.extend(pairs(&table.lines_for));
        self.types.extend(pairs(&table.types));
        self.renames.extend(pairs(&table.renames));
        for (member, names) in &table.aliases.0 {
            let aliases = names.iter().map(|name| (member.clone(), name.clone()));
            self.aliases.extend(aliases);
        }
        self.only.extend_from_slice(&table.only);
        self.except.extend_from_slice(&table.except);
        Ok(())
    }

    fn read_word(&mut self, word: &Word<'_>) -> Result<()> {
        const FORMS: [(&str, Form); 4] = [
            ("constants", Form::Constants),
            ("members", Form::Members),
            ("names", Form::Names),
            ("numbers", Form::Numbers),
        ];
        let key = word.key.value;
        let is_key = KEYS.split(' ').any(|known| known == key);
        if is_key {
            return self.set(key, word.required_value()?);
        }
        let given = Spanned {
            value: key.to_owned(),
            place: word.key.place.clone(),
        };
        if word.value.is_some() && !key.is_empty() {
            return Err(unknown(&given, "setting", KEYS.split(' ')).into());
        }
        let form = choose(&given, "form", FORMS).map_err(|problem| match self.line {
            Some(_) => Problem::at(&given.place, "expected a setting, as `KEY=VALUE`")
                .help("put a value with spaces in quotes: line=\"{name} = {value}\""),
            None => problem,
        });
        self.form = Some(form?);
        Ok(())
    }

    fn set(&mut self, key: &str, value: &Text) -> Result<()> {
        const CASES: [(&str, &str); 4] = [
            ("spec", "name"),
            ("snake", "snake"),
            ("upper", "upper"),
            ("pascal", "pascal"),
        ];
        const DOCS: [(&str, Docs); 3] =
            [("on", Docs::On), ("off", Docs::Off), ("keep", Docs::Keep)];
        let languages = LANGUAGES.iter().map(|language| (language.name, language));
        let list = || value.value.split(',').map(|it| part(value, it.trim()));
        let pairs = || list().map(|it| pair(&it)).collect::<Result<Pairs>>();
        match key {
            "case" => self.case = Some(choose(value, "case", CASES)?),
            "docs" => self.docs = Some(choose(value, "choice of docs", DOCS)?),
            "lang" => self.language = Some(choose(value, "language", languages)?),
            "prefix" => self.prefix = identifier(value)?.into(),
            "map" => self.map = Some(identifier(value)?.into()),
            "line" => self.line = Some(value.clone()),
            "sep" => self.separator.clone_from(&value.value),
            "last" => self.last.clone_from(&value.value),
            "gap" => self.gap = Some(value.clone()),
            "target" => self.target = Some(value.clone()),
            "owner" => self.owner = Some(value.clone()),
            "version" => self.version = Some(value.clone()),
            "only" => self.only.extend(list()),
            "except" => self.except.extend(list()),
            "rename" => self.renames.extend(pairs()?),
            "alias" => self.aliases.extend(pairs()?),
            // Code has commas of its own, so these take one pair at a time.
            "type" => self.types.push(pair(value)?),
            "line_for" => self.lines_for.push(pair(value)?),
            _ => {}
        }
        Ok(())
    }
}

/// A part of a value, placed as closely as its quoting allows.
pub(super) fn part(whole: &Text, part: &str) -> Text {
    /// Keeps a long list from being searched once for each of its items.
    const REACH: usize = 1024;
    let mut place = whole.place.clone();
    let written = &place.source.text[place.range.clone()];
    if let Some(at) = (written.len() <= REACH)
        .then(|| written.find(part))
        .flatten()
    {
        place.range = place.range.start + at..place.range.start + at + part.len();
    }
    Spanned {
        value: part.into(),
        place,
    }
}

fn pair(text: &Text) -> Result<(Text, Text)> {
    let (subject, value) = text.value.split_once(':').ok_or_else(|| {
        let message = format!("expected `THEIRS:YOURS`, found {}", quoted(&text.value));
        Problem::at(&text.place, message).help("the spec's word comes first, as in `kDLCUDA:GPU`")
    })?;
    Ok((part(text, subject.trim()), part(text, value)))
}

pub(super) fn identifier(text: &Text) -> Result<&str> {
    if Identifier::accepts(text.value.trim_matches('_')) {
        return Ok(&text.value);
    }
    let message = format!("expected an identifier, found {}", quoted(&text.value));
    Err(Problem::at(&text.place, message).into())
}

pub(super) fn choose<'a, T>(
    given: &Text,
    noun: &str,
    choices: impl IntoIterator<Item = (&'a str, T), IntoIter: Clone>,
) -> Result<T, Problem> {
    let choices = choices.into_iter();
    let chosen = choices.clone().find(|(name, _)| *name == given.value);
    let names = choices.map(|(name, _)| name);
    chosen
        .map(|it| it.1)
        .ok_or_else(|| unknown(given, noun, names))
}

pub(super) fn unknown<'a>(
    given: &Text,
    noun: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Problem {
    let message = format!("unknown {noun} {}", quoted(&given.value));
    Problem::at(&given.place, message).help(suggestion(&given.value, known))
}
