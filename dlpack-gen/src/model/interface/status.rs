//! The statuses of a failed call, as back ends and plugins get them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::Cased;

/// A `dlpack_status` other than 0, which is success.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Status {
    pub(crate) cased: Cased,
    pub(crate) value: i32,
    pub(crate) doc: String,
    /// A few words, for a message.
    pub(crate) phrase: String,
}

impl Status {
    /// In the order of their values.
    pub(crate) fn all() -> Vec<Self> {
        let describe = |status: &dlpack_convention::Status| Self {
            cased: Cased::new(status.name()),
            value: *status as i32,
            doc: status.doc().into(),
            phrase: status.phrase().into(),
        };
        dlpack_convention::Status::ALL
            .iter()
            .map(describe)
            .collect()
    }
}
