//! `dlpack-gen adopt`: puts region markers around the copies that `audit` recognises.
//!
//! A template is guessed from a copy's lines. The guess is then proved: regenerating must give
//! those lines back, and `audit` must read the same names and numbers from the result. All of a
//! file's copies take each step together, so the file is parsed only a few times.

mod copy;
mod draft;
mod edits;
mod entries;
mod fields;
mod markers;
mod reflow;
mod values;

use std::collections::BTreeMap;
use std::path::Path;

use self::copy::Copy;
use self::draft::Draft;
use self::edits::{Edit, Edits};
use self::markers::NewRegion;
use crate::base::limits::REGIONS;
use crate::drift::audit::Auditor;
use crate::drift::observed::Certainty;
use crate::generate::region::refresh;
use crate::model::Model;
use crate::spec::config::Config;

const MISREAD: &str = "with markers, `audit` would read other names or numbers";
/// An attempt that fails leaves out the copies at fault. After this many, the file stays as it is.
const MOST_ATTEMPTS: usize = 8;

/// What became of one copy.
pub(crate) struct Outcome {
    /// Its line before any markers were added.
    pub(crate) line: usize,
    pub(crate) item: String,
    /// Why it stays hand-written, if it does.
    pub(crate) refusal: Option<String>,
}

pub(crate) struct Adopter<'a> {
    pub(crate) auditor: &'a Auditor<'a>,
    pub(crate) model: &'a Model,
    pub(crate) config: Option<&'a Config>,
    /// The least certainty of a copy that is adopted.
    pub(crate) threshold: Certainty,
}

/// Why copies stay hand-written, by their indices in the original file.
type Refusals = BTreeMap<usize, String>;

/// A file with its new regions.
struct Adopted {
    bytes: Vec<u8>,
    /// The copies that need no region, since another copy's region has their lines.
    covered: Vec<usize>,
}

impl Adopter<'_> {
    /// A file's bytes with markers, and the outcome for each copy that had none.
    pub(crate) fn adopt(&self, path: &Path, bytes: Vec<u8>) -> (Vec<u8>, Vec<Outcome>) {
        let original = Draft::read(self.auditor, self.model, path, bytes);
        let is_stale = !original.regions.is_empty() && !self.is_fresh(path, &original.bytes);
        let unmarked = original.unmarked();
        let objection = |index: &usize| {
            let objection = self.objection(&original.copies[*index], is_stale)?;
            Some((*index, objection))
        };
        let mut refusals: Refusals = unmarked.iter().filter_map(objection).collect();
        let adopted = (0..MOST_ATTEMPTS).find_map(|_| {
            let mut wanted = unmarked.clone();
            wanted.retain(|index| !refusals.contains_key(index));
            self.attempt(path, &original, &wanted, &mut refusals)
        });
        let covered = adopted.as_ref().map_or(&[][..], |it| &it.covered);
        let outcome = |index: &usize| {
            let copy = &original.copies[*index];
            let fallback = || adopted.is_none().then(|| MISREAD.into());
            Outcome {
                line: copy.line(),
                item: copy.item.clone(),
                refusal: refusals.remove(index).or_else(fallback),
            }
        };
        let reported = unmarked
            .iter()
            .filter(|it| covered.binary_search(it).is_err());
        let outcomes = reported.map(outcome).collect();
        (adopted.map_or(original.bytes, |it| it.bytes), outcomes)
    }

    fn is_fresh(&self, path: &Path, bytes: &[u8]) -> bool {
        refresh(path, bytes, self.model, self.config).is_ok_and(|fresh| fresh == bytes)
    }

    fn objection(&self, copy: &Copy, is_stale: bool) -> Option<String> {
        if is_stale {
            Some("the file's regions are stale; run dlpack-gen first".into())
        } else if copy.objection.is_none() && copy.certainty < self.threshold {
            Some("it only resembles a copy; if it is one, pass --likely".into())
        } else {
            copy.objection.clone()
        }
    }

    /// Adopts all of `wanted`. Returns `None` if it had to refuse some that had already changed
    /// the text, so that the rest need another attempt.
    fn attempt(
        &self,
        path: &Path,
        original: &Draft,
        wanted: &[usize],
        refusals: &mut Refusals,
    ) -> Option<Adopted> {
        let (line_breaks, reflowed_copies) = line_breaks(original, wanted, refusals);
        let reflowed = (!line_breaks.is_empty()).then(|| {
            Draft::read(
                self.auditor,
                self.model,
                path,
                line_breaks.applied(&original.bytes),
            )
        });
        let draft = reflowed.as_ref().unwrap_or(original);
        let after_breaks = line_breaks.offsets();

        let (mut markers, mut covered, mut marked) = (Edits::default(), Vec::new(), Vec::new());
        let mut region_count = original.regions.len();
        for &index in wanted {
            if refusals.contains_key(&index) {
                continue;
            }
            let copy = &original.copies[index];
            let copy = draft.find(copy, after_breaks.moved(copy.span()));
            if copy.is_some_and(|it| it.members.iter().any(|it| markers.covers(&it.range))) {
                covered.push(index);
                continue;
            }
            let copy = copy.ok_or_else(|| MISREAD.to_owned());
            match copy.and_then(|copy| self.regions(path, draft, copy, &markers, region_count)) {
                Ok(regions) => {
                    region_count += regions.len();
                    marked.push(index);
                    (regions.into_iter()).for_each(|it| markers.insert(it.lines, it.edits));
                }
                Err(reason) => _ = refusals.insert(index, reason),
            }
        }
        if reflowed_copies.iter().any(|it| refusals.contains_key(it)) {
            return None;
        } else if marked.is_empty() {
            let bytes = original.bytes.clone();
            return Some(Adopted { bytes, covered });
        }

        let bytes = refresh(
            path,
            &markers.applied(&draft.bytes),
            self.model,
            self.config,
        )
        .ok()?;
        let result = Draft::read(self.auditor, self.model, path, bytes);
        let (after_markers, mut is_proved) = (markers.offsets(), true);
        for (index, copy) in original.copies.iter().enumerate() {
            let span = after_markers.moved(after_breaks.moved(copy.span()));
            if result.find(copy, span).is_none() {
                // If the lost copy got no markers, those nearest to it are the likely cause.
                let nearest = marked.iter().min_by_key(|it| it.abs_diff(index))?;
                refusals.insert(*nearest, MISREAD.into());
                is_proved = false;
            }
        }
        let bytes = result.bytes;
        is_proved.then_some(Adopted { bytes, covered })
    }

    /// A copy's regions, or why it can have none. `others` are the regions that the file has
    /// gained, and `count` is how many it has with those.
    fn regions(
        &self,
        path: &Path,
        draft: &Draft,
        copy: &Copy,
        others: &Edits,
        count: usize,
    ) -> Result<Vec<NewRegion>, String> {
        let regions = markers::regions(copy, self.model, draft.comments_at(copy))?;
        if count + regions.len() > REGIONS {
            return Err(format!("a file can have at most {REGIONS} regions"));
        }
        let mut edits = regions.iter().flat_map(|it| &it.edits);
        edits.try_for_each(|it| draft.check_writable(it))?;
        let gives_its_lines = |region: &NewRegion| {
            let text = region.text(&copy.place.source.text);
            let fresh = refresh(path, text.as_bytes(), self.model, self.config);
            fresh.is_ok_and(|it| String::from_utf8_lossy(&it).lines().eq(text.lines()))
        };
        if !regions.iter().all(gives_its_lines) {
            return Err("no template was found that gives its lines back".into());
        } else if regions.iter().any(|it| others.covers(&it.lines)) {
            return Err("it shares lines with another copy".into());
        }
        Ok(regions)
    }
}

/// The edits that give each member a line of its own, and the copies that they are for.
fn line_breaks(draft: &Draft, wanted: &[usize], refusals: &mut Refusals) -> (Edits, Vec<usize>) {
    let (mut edits, mut copies) = (Edits::default(), Vec::new());
    for &index in wanted {
        let copy = &draft.copies[index];
        let is_free = |(range, _): &Edit| !edits.covers(range);
        match reflow::edit(draft, copy).map(|it| it.filter(is_free)) {
            Ok(Some(edit)) => {
                edits.insert(edit.0.clone(), vec![edit]);
                copies.push(index);
            }
            Ok(None) => {}
            Err(reason) => _ = refusals.insert(index, reason),
        }
    }
    (edits, copies)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::Inputs;

    #[test]
    fn the_number_of_parses_does_not_grow_with_the_copies() {
        let model = Inputs::default().load().unwrap();
        let adopter = Adopter {
            auditor: &Auditor::new(&model),
            model: &model,
            config: None,
            threshold: Certainty::Certain,
        };
        // One needs line breaks, one is ready, and one is refused after its line breaks.
        let copies = "enum { kDLCPU = 1, kDLCUDA = 2 };\n\
                      enum {\n  kDLInt = 0,\n  kDLUInt = 1,\n};\n\
                      enum { kDLCPU = 0 + 1, kDLCUDA = 1 + 1 };\n";
        let parses = |count: usize| {
            draft::PARSES.set(0);
            let (_, outcomes) = adopter.adopt(Path::new("a.h"), copies.repeat(count).into());
            let adopted = outcomes.iter().filter(|it| it.refusal.is_none());
            assert_eq!((adopted.count(), outcomes.len()), (2 * count, 3 * count));
            draft::PARSES.get()
        };
        assert_eq!(parses(100), parses(1));
    }
}
