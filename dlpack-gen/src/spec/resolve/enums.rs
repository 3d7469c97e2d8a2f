//! `[[enum]]` tables, with the members that vendors add.

use std::collections::HashMap;
use std::sync::Arc;

use heck::ToSnakeCase;

use super::names::Scope;
use super::numbers::{self, Claim, Range};
use super::{Resolver, Vendor, cased, doc, text};
use crate::base::document::Keyed;
use crate::base::error::Problem;
use crate::base::limits;
use crate::base::text::{quoted, suggestion};
use crate::model::{Cased, Enum, Fact, Member, Reservation};
use crate::spec::format::{EnumTable, MemberTable, RangeTable};

/// What vendors wrote, with its owner, by enum.
type ByEnum<'a, T> = HashMap<&'a str, Vec<(&'a str, &'a T)>>;

impl Resolver<'_> {
    pub(super) fn enums(&mut self, vendors: &[Vendor<'_>]) -> Vec<Enum> {
        let mut added = self.by_enum(vendors.iter().map(|vendor| (vendor.owner, vendor.extend)));
        let mut reserved =
            self.by_enum(vendors.iter().map(|vendor| (vendor.owner, vendor.reserve)));
        let tables = &self.spec.enums;
        let resolve = |table: &EnumTable| {
            let name = table.name.value.0.as_str();
            let added = added.remove(name).unwrap_or_default();
            self.one_enum(table, &added, &reserved.remove(name).unwrap_or_default())
        };
        tables.iter().map(resolve).collect()
    }

    fn by_enum<'v, T>(
        &mut self,
        tables: impl Iterator<Item = (&'v str, &'v Keyed<Vec<T>>)>,
    ) -> ByEnum<'v, T> {
        let mut grouped = ByEnum::new();
        for (owner, table) in tables {
            for (name, entries) in &table.0 {
                let declared = self.types.get(name.value.as_str());
                if !matches!(declared, Some((crate::model::Type::Enum { .. }, _))) {
                    let enums = self
                        .spec
                        .enums
                        .iter()
                        .map(|table| table.name.value.0.as_str());
                    self.problems.push_with(|| {
                        Problem::at(&name.place, format!("unknown enum {}", quoted(&name.value)))
                            .help(suggestion(&name.value, enums))
                    });
                }
                let owned = entries.iter().map(|entry| (owner, entry));
                grouped.entry(&name.value).or_default().extend(owned);
            }
        }
        grouped
    }

    fn one_enum(
        &mut self,
        table: &EnumTable,
        added: &[(&str, &MemberTable)],
        reserved: &[(&str, &RangeTable)],
    ) -> Enum {
        let name = text(&table.name);
        if table.members.is_empty() {
            self.fault(
                &table.name,
                format!("`{name}` has no members; expected [[enum.member]]"),
            );
        }
        let mut item = Enum {
            cased: cased(&table.name),
            doc: doc(&table.doc, &name),
            since: self.since(&table.since),
            former_names: table.former_names.iter().map(text).collect(),
            storage: table.storage.value,
            prefixes: table
                .prefixes
                .iter()
                .take(limits::NESTING)
                .map(|prefix| prefix.value.clone())
                .collect(),
            facts: self.facts(table),
            members: Vec::new(),
            bound: 0,
            reservations: Vec::new(),
            name,
        };
        if let Some(excess) = table.prefixes.get(limits::NESTING) {
            self.fault(
                excess,
                format!("expected at most {} prefixes", limits::NESTING),
            );
        }
        let valid = self.valid_values(table);

        let mut scope = Scope::default();
        let mut claims = Vec::new();
        // The spec's own members come first.
        let mut in_spec = 0;
        let upstream = table.members.iter().map(|member| (None, member));
        for (owner, member) in upstream.chain(added.iter().map(|(owner, it)| (Some(*owner), *it))) {
            let is_in_spec = Arc::ptr_eq(&member.name.place.source, &self.spec.name.place.source);
            if !is_in_spec && self.repeats_built_in(&item, &item.members[..in_spec], member) {
                continue;
            }
            in_spec += usize::from(is_in_spec);
            let resolved = self.member(&item, member, owner);
            scope.claim_cased(
                &resolved.name,
                &member.name.place,
                &resolved.cased,
                self.problems,
            );
            if self.fits(&member.value, "value", &table.storage, &valid) {
                claims.push(Claim {
                    name: &member.name.value.0,
                    owner,
                    is_in_spec,
                    value: &member.value,
                });
            }
            item.members.push(resolved);
        }
        let mut ranges = Vec::new();
        for (owner, RangeTable { first, last }) in reserved {
            if first.value > last.value {
                let message = format!("`last` is {}, below `first`", last.value);
                self.problems
                    .push(Problem::at(&last.place, message).label(&first.place, ""));
            } else if [first, last]
                .iter()
                .all(|end| self.fits(end, "value", &table.storage, &valid))
            {
                ranges.push(Range {
                    owner,
                    first,
                    last: last.value,
                });
                let (owner, first, last) = ((*owner).into(), first.value, last.value);
                item.reservations.push(Reservation { owner, first, last });
            }
        }
        numbers::check(
            &self.spec.name.value.0,
            &claims,
            ranges,
            &valid,
            self.problems,
        );
        item.settle();
        item
    }

    /// Reports a member of an extension that the spec already has, under much the same name.
    fn repeats_built_in(&mut self, item: &Enum, built_in: &[Member], table: &MemberTable) -> bool {
        let (name, value) = (text(&table.name), table.value.value);
        let bare = |name: &str| Cased::stem(name, &item.prefixes).to_ascii_lowercase();
        let is_same =
            |it: &&Member| it.name == name || (it.value == value && bare(&it.name) == bare(&name));
        let Some(member) = built_in.iter().find(is_same) else {
            return false;
        };
        let (known, number) = (&member.name, member.value);
        let (whose, help) = match &member.owner {
            Some(owner) => (
                format!("`{known}` of {owner}"),
                format!("delete it here, or {}", numbers::leave_out(owner)),
            ),
            None => (format!("`{known}`"), "delete it here".into()),
        };
        let message = format!("`{name}` is built in: the spec has {whose}, which is {number}");
        (self.problems).push(Problem::at(&table.name.place, message).help(help));
        true
    }

    /// What fits the storage, and also a C enumerator, which is an `int`.
    fn valid_values(&mut self, table: &EnumTable) -> std::ops::RangeInclusive<i64> {
        let storage = table.storage.value;
        match storage.range().filter(|_| storage.fixed_size() <= Some(4)) {
            Some(range) => *range.start()..=(*range.end()).min(i32::MAX.into()),
            None => {
                let message =
                    format!("expected an integer type of 8 to 32 bits, found `{storage}`");
                self.fault(&table.storage, message);
                i64::MIN..=i64::MAX
            }
        }
    }

    fn facts(&mut self, table: &EnumTable) -> Vec<Fact> {
        if let Some(excess) = table.facts.get(limits::FACTS) {
            self.fault(
                &excess.name,
                format!("expected at most {} facts", limits::FACTS),
            );
        }
        let mut scope = Scope::default();
        let resolve = |fact: &crate::spec::format::FactTable| {
            let name = fact.name.value.0.clone();
            let cased = scope.claim_all(&name, &fact.name.place, self.problems);
            Fact {
                cased,
                doc: doc(&fact.doc, &name),
                name,
            }
        };
        table
            .facts
            .iter()
            .take(limits::FACTS)
            .map(resolve)
            .collect()
    }

    fn member(&mut self, item: &Enum, table: &MemberTable, owner: Option<&str>) -> Member {
        let name = text(&table.name);
        let stem = Cased::stem(&name, &item.prefixes);
        let short_name = match &table.short_name {
            Some(given) if !given.place.already_faulted => given.value.0.clone(),
            _ => stem.to_snake_case(),
        };
        let known = || item.facts.iter().map(|fact| fact.name.as_str());
        for fact in table
            .facts
            .iter()
            .filter(|fact| !known().any(|name| name == fact.value.0))
        {
            self.problems.push_with(|| {
                Problem::at(
                    &fact.place,
                    format!("`{}` has no fact `{}`", item.name, fact.value.0),
                )
                .help(suggestion(&fact.value.0, known()))
            });
        }
        let holds = |name: &&str| table.facts.iter().any(|fact| fact.value.0 == *name);
        Member {
            cased: Cased::with_snake(stem, short_name.clone()),
            short_name,
            doc: doc(&table.doc, &name),
            since: if owner.is_some() && table.since.is_none() {
                item.since
            } else {
                self.since(&table.since)
            },
            former_names: self.claim_global(&table.name, &table.former_names),
            value: table.value.value,
            owner: owner.map(Into::into),
            facts: known().filter(holds).map(Into::into).collect(),
            name,
        }
    }
}
