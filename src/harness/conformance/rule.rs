//! The rules that a provider is held to.

use std::fmt;

/// A rule, named for how it is broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    NoReply,
    UnfitValue,
    UnfitReply,
    UnstorableState,
    StoredStateRefused,
    PlanFailed,
    InvalidPlan,
    InconsistentFinalPlan,
    CreateFailed,
    UpdateFailed,
    InconsistentResult,
    ReadFailed,
    GoneAfterApply,
    IdChanged,
    PlanNotEmpty,
    ImportFailed,
    ImportDiffers,
    DataSourceFailed,
    DataSourceDiffers,
    DeleteFailed,
    DeleteLeftState,
    StillThere,
}

/// A rule that a provider broke.
#[derive(Clone, Debug)]
pub struct CaseError {
    /// The rule. A shrunk case must break the same one.
    pub rule: Rule,
    /// The particulars.
    pub detail: String,
}

impl Rule {
    /// The error for breaking it in the way that `detail` tells.
    pub fn broken(self, detail: impl Into<String>) -> CaseError {
        CaseError { rule: self, detail: detail.into() }
    }

    /// What to try if the fault may lie in how the test was set up.
    pub fn hint(self) -> &'static str {
        match self {
            Rule::StillThere => {
                "\nIf this resource has no remote that could tell, pass --skip gone."
            }
            Rule::CreateFailed => {
                "\nIf an attribute must name something real, pin it: --pin TYPE.ATTRIBUTE=VALUE.\n\
                 If the provider needs other settings, give them: --setting NAME=VALUE."
            }
            Rule::ImportFailed => "\nIf this resource can't be imported, say import_id = null.",
            _ => "",
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Rule::NoReply => "a call got no reply",
            Rule::UnfitValue => "a value does not fit the schema",
            Rule::UnfitReply => "a reply does not fit the schema",
            Rule::UnstorableState => "the state can't be stored",
            Rule::StoredStateRefused => "the stored state was refused",
            Rule::PlanFailed => "the plan failed",
            Rule::InvalidPlan => "the plan is invalid",
            Rule::InconsistentFinalPlan => "the final plan is inconsistent with the first",
            Rule::CreateFailed => "the create failed",
            Rule::UpdateFailed => "the update failed",
            Rule::InconsistentResult => "the result is inconsistent with the plan",
            Rule::ReadFailed => "the read failed",
            Rule::GoneAfterApply => "an object is gone right after its apply",
            Rule::IdChanged => "an object's ID changed",
            Rule::PlanNotEmpty => "the plan after an apply is not empty",
            Rule::ImportFailed => "the import failed",
            Rule::ImportDiffers => "an import gives another object",
            Rule::DataSourceFailed => "the data source failed",
            Rule::DataSourceDiffers => "the data source gives another object",
            Rule::DeleteFailed => "the delete failed",
            Rule::DeleteLeftState => "the delete answered with a state",
            Rule::StillThere => "a deleted object is still there",
        })
    }
}

impl fmt::Display for CaseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n  {}", self.rule, self.detail.replace('\n', "\n  "))
    }
}
