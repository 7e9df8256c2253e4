//! The recording's file, while calls are still coming.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, Write},
    path::Path,
    sync::Arc,
};

use super::{
    format::{Header, Outline, RecordedCall},
    redact::Redactor,
    subject::Subject,
};
use crate::client::catalog::{Catalog, TypeName};

/// The file, written a whole line at a time so that a kill leaves it readable.
pub struct Log {
    file: File,
    catalog: Arc<Catalog>,
    redactor: Redactor,
    outlined: BTreeSet<TypeName>,
    calls: Vec<(Subject, RecordedCall)>,
    /// A failure to write must not fail the engine's call, whose object would be lost.
    failure: Option<io::Error>,
}

impl Log {
    /// Starts the file with its header.
    pub fn create(path: &Path, header: &Header, catalog: Arc<Catalog>) -> io::Result<Log> {
        let mut file = File::create(path)?;
        file.write_all(header.to_line().as_bytes())?;
        let redactor = Redactor::new(!header.has_placeholders);
        Ok(Log {
            file,
            catalog,
            redactor,
            outlined: BTreeSet::new(),
            calls: Vec::new(),
            failure: None,
        })
    }

    /// Writes a call that has ended.
    pub fn add(&mut self, subject: Subject, call: RecordedCall) {
        if self.failure.is_none() {
            let lines = self.lines(&subject, &call);
            self.failure = lines.and_then(|lines| self.file.write_all(lines.as_bytes())).err();
        }
        self.calls.push((subject, call));
    }

    fn lines(&mut self, subject: &Subject, call: &RecordedCall) -> io::Result<String> {
        let mut lines = String::new();
        if let Some(type_name) =
            subject.outlined().filter(|name| self.outlined.insert((*name).clone()))
            && let Ok(attributes) = self.catalog.outline(type_name)
        {
            let version = self.catalog.version(type_name);
            lines += &Outline { type_name: type_name.clone(), version, attributes }.to_line();
        }
        Ok(lines + &self.redactor.redact(subject, call).map_err(io::Error::other)?.to_line())
    }

    /// Writes the file again, since a secret may have been copied before it was seen to be one.
    pub fn finish(&mut self, path: &Path, header: &Header) -> io::Result<usize> {
        self.failure.take().map_or(Ok(()), Err)?;
        let calls = std::mem::take(&mut self.calls);
        let metadata = self.file.metadata()?;
        if self.redactor.has_secrets() && metadata.is_file() {
            let path = path.canonicalize()?;
            let mut again = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            again.as_file().set_permissions(metadata.permissions())?;
            again.write_all(header.to_line().as_bytes())?;
            self.outlined.clear();
            for (subject, call) in &calls {
                again.write_all(self.lines(subject, call)?.as_bytes())?;
            }
            again.persist(path)?;
        }
        Ok(calls.len())
    }
}
