//! Runs a stored finding again.

use std::path::Path;
use std::sync::Arc;

use super::case_file::CaseFile;
use super::investigate::recurrence;
use super::{Finding, Recurrence, plan};
use crate::llvm::{Llc, LlcError};
use crate::mir::text::LlcFlags;
use crate::oracle::{Action, Case, Subject};

impl Finding {
    /// The program that the finding was made with, if its name says that it is an llc: a result
    /// folder may come from anywhere, and must not be able to run just anything.
    pub fn own_llc(&self) -> Option<&Path> {
        let program = Path::new(&self.record.llc.as_ref()?.program);
        program.file_name()?.to_str()?.starts_with("llc").then_some(program)
    }

    fn case(&self) -> Result<Case, String> {
        let target = &self.record.target;
        let flags = LlcFlags {
            triple: Some(target.triple.clone()),
            cpu: Some(target.cpu.clone()),
            attrs: Some(target.attrs.clone()),
            ..LlcFlags::default()
        };
        let file = CaseFile::parse("reduced.mir".into(), self.reduced.clone(), &flags, Some(target.llvm));
        file.and_then(|file| file.cases(self.record.settings))
            .map(|mut cases| cases.remove(0))
            .map_err(|error| error.to_string())
    }

    /// Whether the bug is still there. A finding in llc needs `llc`; one in a built-in pass ignores it.
    pub fn replay(&self, llc: Option<&Arc<Llc>>) -> Result<Recurrence, LlcError> {
        let subject = match (self.record.action.clone(), llc.cloned()) {
            (Action::BuiltIn(passes), _) => plan::built_in(&passes).map_err(|error| error.to_string()),
            (Action::Llc(passes), Some(llc)) => Ok(Subject::Llc(llc, passes)),
            (Action::Managers(pass), Some(llc)) => Ok(Subject::Managers(llc, pass)),
            (_, None) => Err("it needs --llc".to_owned()),
        };
        match subject.and_then(|subject| Ok((subject, self.case()?))) {
            Ok((subject, case)) => recurrence(&subject, &case, &self.record.cause),
            Err(why) => Ok(Recurrence::CouldNotTell(why)),
        }
    }
}
