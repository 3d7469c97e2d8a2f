//! Lowers types to cells, and refuses those that have no place where they stand.

use std::collections::HashMap;

use dlpack_convention::{MOST_ARRAY_ITEMS, MOST_NESTING};
use sha2::{Digest, Sha256};

use super::{Access, Cell, Field, Form, Member, Record, Value};
use crate::model::Cased;

/// Names of cells stay within this, even if their types are long.
const NAME_BYTES: usize = 64;
/// Wrappers keep a cell on the stack.
const CELL_BYTES: u64 = 64 << 10;
const POINTER_BYTES: u64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    In,
    Out,
}

/// What has no place where it stands, for a message.
type Refusal = &'static str;
const TOO_DEEP: Refusal = "more than 16 lists, records and tuples inside each other";
pub(super) const ONLY_PLAIN: Refusal = "a type that only an interface file can have";

/// Lowers types to cells. The types' names have been checked.
pub(crate) struct Cells<'a> {
    /// In the order of their names.
    records: &'a [Record],
    all: Vec<Cell>,
    details: Vec<Details>,
    by_type: HashMap<Value, usize>,
    /// In an interface file, one type can have several forms.
    by_form: HashMap<(Value, Form), usize>,
    is_plain: bool,
    /// How many cells have each struct's name, in lower case.
    names: HashMap<String, usize>,
}

/// What the table knows of a cell, and back ends need not.
struct Details {
    /// How many levels are inside it.
    nesting: usize,
    members: Vec<Member>,
    has_objects: bool,
    has_written: bool,
    has_pointers: bool,
}

impl<'a> Cells<'a> {
    pub(crate) fn new(records: &'a [Record]) -> Self {
        Self {
            records,
            all: Vec::new(),
            details: Vec::new(),
            by_type: HashMap::new(),
            by_form: HashMap::new(),
            is_plain: false,
            names: HashMap::new(),
        }
    }

    /// For an interface file, which states each form itself.
    pub(crate) fn plain() -> Self {
        Self {
            is_plain: true,
            ..Self::new(&[])
        }
    }

    pub(crate) fn get(&self, index: usize) -> &Cell {
        &self.all[index]
    }

    /// Whether there is a handle anywhere in it.
    pub(crate) fn has_objects(&self, index: usize) -> bool {
        self.details[index].has_objects
    }

    /// Whether there is a pointer or a handle anywhere in it.
    pub(crate) fn has_pointers(&self, index: usize) -> bool {
        self.details[index].has_pointers
    }

    /// Whether the library may write to a tensor in it.
    pub(crate) fn has_written(&self, index: usize) -> bool {
        self.details[index].has_written
    }

    /// A cell of an interface file. `members` are those of a tuple or a record, and `layout` is the
    /// size and the alignment of one of DLPack's structs, or of a handle that is an integer.
    pub(crate) fn add_form(
        &mut self,
        ty: Value,
        form: Form,
        members: Vec<Member>,
        layout: Option<(u64, u64)>,
    ) -> Result<usize, Refusal> {
        let key = (ty, form);
        let index = match self.by_form.get(&key) {
            Some(&index) => index,
            None => self.insert(&key.0, key.1.clone(), members, layout),
        };
        self.by_form.insert(key, index);
        self.within_limits(index, 0)
    }

    pub(crate) fn into_vec(self) -> Vec<Cell> {
        self.all
    }

    /// The cell of a whole argument or result.
    pub(crate) fn add(&mut self, ty: &Value, direction: Direction) -> Result<usize, Refusal> {
        let index = self.cell_of(ty, 0)?;
        self.mark(index, direction).map(|()| index)
    }

    /// A record's cell and its members, even if no function uses it.
    pub(crate) fn add_record(&mut self, name: &str) -> Result<(usize, Vec<Member>), Refusal> {
        let index = self.cell_of(&Value::Record { name: name.into() }, 0)?;
        Ok((index, self.details[index].members.clone()))
    }

    /// The members of the struct of an error's fields.
    pub(crate) fn add_thrown(&mut self, fields: &[Field]) -> Result<Vec<Member>, Refusal> {
        let members = self.members(fields.iter().map(|it| &it.ty), 0)?;
        (members.iter()).try_for_each(|it| self.mark(it.cell, Direction::Out))?;
        Ok(members)
    }

    /// `depth` counts the compound types around it, and so ends a record that contains itself.
    fn cell_of(&mut self, ty: &Value, depth: usize) -> Result<usize, Refusal> {
        if depth > MOST_NESTING {
            return Err(TOO_DEEP);
        }
        let index = match self.by_type.get(ty) {
            Some(&index) => index,
            None => {
                let (form, members) = self.lower(ty, depth)?;
                self.insert(ty, form, members, None)
            }
        };
        self.within_limits(index, depth)
    }

    fn within_limits(&self, index: usize, depth: usize) -> Result<usize, Refusal> {
        if self.all[index].size > CELL_BYTES {
            return Err("a record of more than 64 KiB");
        }
        match depth + self.details[index].nesting {
            ..=MOST_NESTING => Ok(index),
            _ => Err(TOO_DEEP),
        }
    }

    fn inner(&mut self, ty: &Value, depth: usize) -> Result<usize, Refusal> {
        match ty {
            Value::Callback { .. } => Err("a callback inside another type"),
            Value::View { .. } => Err("a lent view outside a callback's parameters"),
            _ => self.cell_of(ty, depth),
        }
    }

    fn members<'t>(
        &mut self,
        types: impl Iterator<Item = &'t Value>,
        depth: usize,
    ) -> Result<Vec<Member>, Refusal> {
        let cells = types
            .map(|ty| self.inner(ty, depth))
            .collect::<Result<_, _>>()?;
        Ok(self.laid_out(cells))
    }

    pub(crate) fn laid_out(&self, cells: Vec<usize>) -> Vec<Member> {
        let mut end = 0u64;
        let place = |cell: usize| {
            let offset = end.next_multiple_of(self.all[cell].alignment);
            end = offset + self.all[cell].size;
            Member { cell, offset }
        };
        cells.into_iter().map(place).collect()
    }

    /// The form, and the members of a tuple or a record.
    fn lower(&mut self, ty: &Value, depth: usize) -> Result<(Form, Vec<Member>), Refusal> {
        let form = match ty {
            Value::Scalar { name } => Form::Number { name: *name },
            Value::Enum { name } => Form::Enum { name: name.clone() },
            Value::Text => Form::Text,
            Value::Path => Form::Path,
            Value::Blob => Form::Blob,
            Value::Tensor(tensor) => Form::Tensor(tensor.clone()),
            Value::View { of } => Form::View(of.clone()),
            Value::Handle { name, access } => Form::Object {
                class: name.clone(),
                access: *access,
            },
            Value::Stream => return Err("a stream inside another type"),
            Value::Address | Value::Device | Value::DataType => return Err(ONLY_PLAIN),
            Value::Optional { of } if matches!(**of, Value::Optional { .. }) => {
                return Err("an option of an option");
            }
            Value::Optional { of } => Form::Optional {
                is_boxed: !matches!(**of, Value::Tensor(_) | Value::Handle { .. }),
                of: self.inner(of, depth)?,
            },
            Value::List { of } => Form::List {
                of: self.inner(of, depth + 1)?,
            },
            Value::Array { of, length } => {
                if !matches!(**of, Value::Scalar { .. })
                    || !(1..=MOST_ARRAY_ITEMS as u64).contains(length)
                {
                    return Err("an array that is not 1 to 64 numbers");
                }
                let (of, length) = (self.inner(of, depth + 1)?, *length);
                Form::Array { of, length }
            }
            Value::Tuple { items } if !(2..=8).contains(&items.len()) => {
                return Err("a tuple that has not 2 to 8 items");
            }
            Value::Tuple { items } => {
                let items = self.members(items.iter(), depth + 1)?;
                return Ok((
                    Form::Tuple {
                        items: items.clone(),
                    },
                    items,
                ));
            }
            Value::Record { name } => {
                let at = self.records.partition_point(|it| it.name < *name);
                let fields = self.records[at].fields.iter().map(|it| &it.ty);
                return Ok((
                    Form::Record { name: name.clone() },
                    self.members(fields, depth + 1)?,
                ));
            }
            Value::Callback {
                parameters,
                returns,
            } => {
                let cells = parameters.iter().map(|ty| match ty {
                    Value::View { .. } => self.cell_of(ty, depth + 1),
                    _ => self.inner(ty, depth + 1),
                });
                let cells = cells.collect::<Result<_, _>>()?;
                Form::Callback {
                    parameters: self.laid_out(cells),
                    result: (returns.as_ref().map(|ty| self.inner(ty, depth + 1))).transpose()?,
                }
            }
        };
        Ok((form, Vec::new()))
    }

    fn insert(
        &mut self,
        ty: &Value,
        form: Form,
        members: Vec<Member>,
        layout: Option<(u64, u64)>,
    ) -> usize {
        let is_tensor = matches!(form, Form::Tensor(_) | Form::PlainTensor(_));
        let index = self.all.len();
        let inside = Vec::from_iter(inside(&form, &members).into_iter().map(|it| &self.all[it]));
        let is_level = !inside.is_empty() && !matches!(form, Form::Optional { .. });
        let nesting = inside
            .iter()
            .map(|it| self.details[it.index].nesting)
            .max()
            .unwrap_or(0);
        let has_objects = matches!(form, Form::Object { .. })
            || inside.iter().any(|it| self.details[it.index].has_objects);
        let has_written = matches!(&form, Form::PlainTensor(it) if it.writable)
            || inside.iter().any(|it| self.details[it.index].has_written);
        let has_pointers = match form {
            Form::Number { .. } | Form::Enum { .. } | Form::Chars { .. } => false,
            Form::Array { .. } | Form::Device | Form::DataType => false,
            Form::Tuple { .. } | Form::Record { .. } => {
                inside.iter().any(|it| self.details[it.index].has_pointers)
            }
            _ => true,
        };
        let (size, alignment) = layout.unwrap_or_else(|| self.layout(&form, &members));
        let struct_name = struct_name(&form, &inside);
        let key = struct_name.to_ascii_lowercase();
        let count = self.names.entry(key).and_modify(|it| *it += 1).or_insert(1);
        let cell = Cell {
            index,
            name: match *count {
                1 => struct_name.clone(),
                count => format!("{struct_name}_{count}"),
            },
            struct_name,
            ty: ty.clone(),
            size,
            alignment,
            goes_in: false,
            comes_out: false,
            has_tensors: is_tensor || inside.iter().any(|it| it.has_tensors),
            has_resources: is_tensor
                || matches!(form, Form::Object { .. })
                || inside.iter().any(|it| it.has_resources),
            has_given: match &form {
                Form::Tensor(tensor) => tensor.access == Access::Own,
                Form::Object { access, .. } => self.is_plain && *access == Access::Own,
                Form::Callback { .. } => false,
                _ => inside.iter().any(|it| it.has_given),
            },
            form,
        };
        self.all.push(cell);
        self.details.push(Details {
            nesting: nesting + usize::from(is_level),
            members,
            has_objects,
            has_written,
            has_pointers,
        });
        self.by_type.insert(ty.clone(), index);
        index
    }

    /// The size and the alignment.
    fn layout(&self, form: &Form, members: &[Member]) -> (u64, u64) {
        match form {
            Form::Number { name } => name
                .fixed_size()
                .map_or((POINTER_BYTES, POINTER_BYTES), |it| (it, it)),
            Form::Enum { .. } => (4, 4),
            Form::Text | Form::Path | Form::Blob | Form::List { .. } | Form::Callback { .. } => {
                (2 * POINTER_BYTES, POINTER_BYTES)
            }
            Form::Tensor(_) | Form::View(_) | Form::Object { .. } | Form::Optional { .. } => {
                (POINTER_BYTES, POINTER_BYTES)
            }
            Form::CString | Form::PlainTensor(_) | Form::Address => (POINTER_BYTES, POINTER_BYTES),
            Form::Chars { length } => (*length, 1),
            Form::Device | Form::DataType => unreachable!("the spec has their layouts"),
            Form::Array { of, length } => (self.all[*of].size * length, self.all[*of].alignment),
            Form::Tuple { .. } | Form::Record { .. } => {
                let alignment = members
                    .iter()
                    .map(|it| self.all[it.cell].alignment)
                    .max()
                    .unwrap_or(1);
                let end = members
                    .last()
                    .map_or(0, |it| it.offset + self.all[it.cell].size);
                (end.next_multiple_of(alignment), alignment)
            }
        }
    }

    /// Notes that a cell, and all inside it, goes in that direction.
    pub(crate) fn mark(&mut self, index: usize, direction: Direction) -> Result<(), Refusal> {
        let cell = &mut self.all[index];
        let is_marked = match direction {
            Direction::In => &mut cell.goes_in,
            Direction::Out => &mut cell.comes_out,
        };
        if std::mem::replace(is_marked, true) {
            return Ok(());
        }
        match (cell.form.clone(), direction) {
            (Form::Object { .. }, _) if self.is_plain => Ok(()),
            (
                Form::Object {
                    access: Access::Own,
                    ..
                },
                Direction::In,
            ) => Err("an owned object as an argument"),
            (
                Form::Object {
                    access: Access::Read | Access::Write,
                    ..
                },
                Direction::Out,
            ) => Err("a borrowed object as a result"),
            (Form::Callback { .. }, Direction::Out) => Err("a callback as a result"),
            (Form::Callback { parameters, result }, Direction::In) => {
                (parameters.iter()).try_for_each(|it| self.mark(it.cell, Direction::Out))?;
                result.map_or(Ok(()), |it| self.mark(it, Direction::In))
            }
            (form, _) => (inside(&form, &self.details[index].members).into_iter())
                .try_for_each(|it| self.mark(it, direction)),
        }
    }
}

/// The cells that are directly inside one.
fn inside(form: &Form, members: &[Member]) -> Vec<usize> {
    match form {
        Form::Number { .. } | Form::Enum { .. } | Form::Text | Form::Path | Form::Blob => vec![],
        Form::Tensor(_) | Form::View(_) | Form::Object { .. } => vec![],
        Form::CString | Form::Chars { .. } | Form::PlainTensor(_) => vec![],
        Form::Address | Form::Device | Form::DataType => vec![],
        Form::Optional { of, .. } | Form::List { of } | Form::Array { of, .. } => vec![*of],
        Form::Tuple { .. } | Form::Record { .. } => members.iter().map(|it| it.cell).collect(),
        Form::Callback { parameters, result } => {
            parameters.iter().map(|it| it.cell).chain(*result).collect()
        }
    }
}

/// The kind, and then the names of the cells inside. A type's own name starts with a capital.
fn struct_name(form: &Form, inside: &[&Cell]) -> String {
    let kind = match form {
        Form::Enum { name } | Form::Record { name } | Form::Object { class: name, .. } => {
            return Cased::new(name).pascal;
        }
        Form::Number { name } => name.to_string(),
        Form::Text => "text".into(),
        Form::Path => "path".into(),
        Form::Blob => "blob".into(),
        Form::Tensor(_) => "tensor".into(),
        Form::View(_) => "view".into(),
        Form::CString => "string".into(),
        Form::Chars { length } => format!("chars{length}"),
        Form::PlainTensor(_) => "tensor".into(),
        Form::Address => "address".into(),
        Form::Device => "device".into(),
        Form::DataType => "dtype".into(),
        Form::Optional { .. } => "optional".into(),
        Form::List { .. } => "list".into(),
        Form::Array { length, .. } => format!("array{length}"),
        Form::Tuple { items } => format!("tuple{}", items.len()),
        Form::Callback { parameters, .. } => format!("callback{}", parameters.len()),
    };
    let name = inside
        .iter()
        .fold(kind.clone(), |name, it| name + "_" + &it.struct_name);
    if name.len() <= NAME_BYTES {
        return name;
    }
    // C callers write this name, so it depends on nothing but the type.
    let digest = Sha256::digest(name);
    let digits = digest[..8].iter().map(|byte| format!("{byte:02x}"));
    format!("{kind}_{}", String::from_iter(digits))
}
