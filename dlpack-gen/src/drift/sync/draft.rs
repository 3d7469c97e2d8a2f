//! Drafts an interface file's entries from a header. What a header does not say is left open.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::questions::{questions, tensor_struct};
use crate::base::document::Identifier;
use crate::base::encoding::with_line_ends_of;
use crate::base::error::{Problem, Problems, Result};
use crate::base::source::Source;
use crate::base::text::joined;
use crate::drift::observed::{Api, Slot, Ty};
use crate::spec::interface::answers::OPEN;
use crate::spec::interface::format::{NEWEST_FORMAT, c_name};
use crate::spec::interface::spelling::scalar_named;
use crate::spec::interface::{check_parameter_count, parse};

/// What a new file starts with.
pub(crate) fn new_interface(stem: &str) -> String {
    format!(
        "format = {NEWEST_FORMAT}\nname = \"{}\"\nversion = \"0.1.0\"\n",
        stem.to_snake_case()
    )
}

/// The file's text with entries for `functions` at its end, and a line about each.
pub(crate) fn draft(
    source: &Arc<Source>,
    functions: &[String],
    apis: &[Api],
) -> Result<(String, Vec<String>)> {
    // Its earlier drafts may still be open.
    let file = parse(source, &mut Problems::default())?;
    let enums = file.enums.iter().map(|it| (&it.name, &it.c_name));
    let types = enums.chain(file.handles.iter().map(|it| (&it.name, &it.c_name)));
    let mut drafter = Drafter {
        apis,
        library: &file.name.value.0,
        types: types
            .map(|(name, in_c)| (c_name(name, in_c.as_ref()).value, name.value.0.clone()))
            .collect(),
        text: String::new(),
    };
    let described = file
        .functions
        .iter()
        .map(|it| c_name(&it.name, it.c_name.as_ref()).value);
    let mut described = HashSet::<_>::from_iter(described);
    let (mut problems, mut remarks) = (Problems::default(), Vec::new());
    for name in functions {
        if described.insert(name.clone()) {
            drafter.function(name, &mut problems);
            remarks.push(format!("drafted {name}"));
        } else {
            remarks.push(format!("{name} is there already"));
        }
    }
    problems.finish()?;
    if !source.text.ends_with('\n') && !drafter.text.is_empty() {
        drafter.text.insert(0, '\n');
    }
    let text = source.text.clone() + &with_line_ends_of(&source.text, &drafter.text);
    let drafted = Source::new(format!("{} with the drafts", source.name), &text);
    parse(&drafted, &mut Problems::default()).map_err(|error| {
        error.help("write the file's lists as [[function]], [[handle]] and [[enum]]")
    })?;
    Ok((text, remarks))
}

struct Drafter<'a> {
    /// One for each target.
    apis: &'a [Api],
    library: &'a str,
    /// From C's name of an enum or a handle to the file's.
    types: HashMap<String, String>,
    text: String,
}

impl Drafter<'_> {
    fn function(&mut self, name: &str, problems: &mut Problems) {
        let all = self.apis.iter().map(|it| it.functions.get(name));
        let all: Option<Vec<_>> = all.collect();
        let Some([found, others @ ..]) = all.as_deref() else {
            let problem = Problem::new(format!("the header has no function `{name}`"));
            return problems.push(
                problem.help("it must be there on every target, and not `static` or a macro"),
            );
        };
        if let Some(oddity) = &found.oddity {
            let message = format!("`{name}` is {oddity}, which an interface cannot hold");
            return problems.push(Problem::at(&found.returns.place, message));
        }
        if let Err(problem) = check_parameter_count(found.parameters.len(), &found.returns.place) {
            return problems.push(problem);
        }
        let questions = questions(found, &self.apis[0]);
        let mut keys = |slot: &Slot, at: Option<usize>| {
            let mut theirs = others
                .iter()
                .filter_map(|it| at.map_or(Some(&it.returns), |at| it.parameters.get(at)));
            let ty = match theirs.find(|it| it.ty.to_string() != slot.ty.to_string()) {
                Some(other) => Err(format!(
                    "`{}` on one target and `{}` on another",
                    slot.ty, other.ty
                )),
                None => self.spell(slot, at.is_none()),
            };
            let ty = ty.unwrap_or_else(|what| {
                let part = at.map_or("the result".into(), |_| format!("`{}`", slot.name));
                let message =
                    format!("{part} of `{name}` is {what}, which an interface cannot hold");
                problems.push(Problem::at(&slot.place, message));
                String::new()
            });
            let open = &questions[at.unwrap_or(found.parameters.len())];
            let open = open.iter().map(|key| format!(", {key} = \"{OPEN}\""));
            format!("type = \"{ty}\"{}", joined(open, ""))
        };
        let parameter = |(at, slot): (usize, &Slot)| {
            format!(
                "    {{ name = \"{}\", {} }},\n",
                slot.name.to_snake_case(),
                keys(slot, Some(at))
            )
        };
        let parameters = String::from_iter(found.parameters.iter().enumerate().map(parameter));
        let returns = (found.returns.ty != Ty::Void).then(|| keys(&found.returns, None));

        self.text += &format!(
            "\n[[function]]\nname = \"{}\"\nc_name = \"{name}\"\n",
            self.stem(name).to_snake_case()
        );
        if !parameters.is_empty() {
            self.text += &format!("parameters = [\n{parameters}]\n");
        }
        if let Some(returns) = returns {
            self.text += &format!("returns = {{ {returns} }}\n");
            if !matches!(found.returns.ty, Ty::Pointer { .. } | Ty::Float { .. }) {
                self.text += &format!("fails = \"{OPEN}\"\n");
            }
        }
    }

    /// The `type` of a parameter or a result, or a description of one that has no spelling.
    fn spell(&mut self, slot: &Slot, is_result: bool) -> Result<String, String> {
        let (pointers, base) = Api::peel(&slot.ty);
        let written = match base {
            Ty::Struct {
                item: Some(item), ..
            } => item.clone(),
            _ => base.to_string(),
        };
        let is_tensor = tensor_struct(base).is_some();
        let is_number = matches!(base, Ty::Enum { .. }) || scalar_named(&written).is_some();
        let is_text = written == "c_char";
        match (pointers.len() + usize::from(is_number), pointers.first()) {
            _ if matches!(base, Ty::Function { .. }) => return Err("a callback".into()),
            _ if matches!(base, Ty::Array { .. }) => return Err(format!("the array `{base}`")),
            (1, Some(true)) if is_text && !is_result => return Err("a buffer for text".into()),
            (1, _) => {}
            (2, Some(true)) if !is_result => {}
            (0, _) => return Err(format!("`{written}` by value")),
            _ => return Err(format!("the array `{}`", slot.ty)),
        }
        let name = match base {
            Ty::Enum {
                written,
                bytes: Some(4),
                item: None,
                ..
            } => self.enumeration(written, base),
            Ty::Enum { bytes: Some(4), .. } => "i32".into(),
            Ty::Enum { .. } => return Err("an enum of another size than `int`".into()),
            _ if is_number || is_text || is_tensor => written,
            _ => self.handle(slot, base)?,
        };
        let stars = pointers
            .iter()
            .map(|it| if *it { "*mut " } else { "*const " });
        Ok(joined(stars, "") + &name)
    }

    fn handle(&mut self, slot: &Slot, pointee: &Ty) -> Result<String, String> {
        let api = &self.apis[0];
        let name = slot.spelling.as_deref().unwrap_or("void");
        if let Some(known) = self.types.get(name) {
            return Ok(known.clone());
        }
        let is_opaque = match pointee {
            Ty::Struct { written, .. } => !api.structs.contains_key(written),
            _ => *pointee == Ty::Void && slot.spelling.is_some(),
        };
        if !is_opaque || api.pointee(name) != Some(pointee) {
            return Err(format!(
                "a pointer to `{pointee}` that no [[handle]] describes"
            ));
        }
        Ok(self.add_type("handle", name, &format!("release = \"{OPEN}\"\n")))
    }

    fn enumeration(&mut self, name: &str, ty: &Ty) -> String {
        if let Some(known) = self.types.get(name) {
            return known.clone();
        }
        let (mut seen, prefix) = (HashSet::new(), self.type_name(name).to_snake_case());
        let members = (self.apis[0].values.iter())
            .filter(|it| it.of.as_ref() == Some(ty) && seen.insert(it.value));
        let members = String::from_iter(members.map(|it| {
            let (in_c, value) = (&it.name, it.value);
            let name = without_prefix(self.stem(in_c), &prefix).to_snake_case();
            format!("    {{ name = \"{name}\", c_name = \"{in_c}\", value = {value} }},\n")
        }));
        self.add_type("enum", name, &format!("members = [\n{members}]\n"))
    }

    fn add_type(&mut self, kind: &str, in_c: &str, rest: &str) -> String {
        let name = self.type_name(in_c);
        self.text += &format!("\n[[{kind}]]\nname = \"{name}\"\nc_name = \"{in_c}\"\n{rest}");
        self.types.insert(in_c.into(), name.clone());
        name
    }

    /// `Meter` for `wav_meter_t`.
    fn type_name(&self, in_c: &str) -> String {
        let stem = self.stem(in_c.strip_suffix("_t").unwrap_or(in_c));
        stem.to_upper_camel_case()
    }

    /// `decode` for `wav_decode`, and `TensorToDLPack` for `TVMFFITensorToDLPack` in `tvm_ffi`.
    fn stem<'n>(&self, name: &'n str) -> &'n str {
        without_prefix(name, self.library)
    }
}

/// `name` after the words of a snake-case `prefix`, if it has them all and more.
fn without_prefix<'n>(name: &'n str, prefix: &str) -> &'n str {
    let strip = |rest: &'n str, word: &str| {
        let (start, rest) = rest.split_at_checked(word.len())?;
        let ends_word = !rest.starts_with(|it: char| it.is_ascii_lowercase());
        (ends_word && start.eq_ignore_ascii_case(word)).then(|| rest.trim_start_matches('_'))
    };
    let stem = prefix.split('_').try_fold(name, strip);
    stem.filter(|it| Identifier::accepts(it)).unwrap_or(name)
}
