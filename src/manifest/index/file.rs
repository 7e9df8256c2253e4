//! The format of an index.
//!
//! After `MAGIC` come a CRC-32 of all the rest and the header's length, each in four bytes with the
//! lowest first. Then come the header, in msgpack, and the sections that it points to.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::Path,
};

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{
    manifest::{self, Excerpt, OVERRIDE_FILES, source::Source},
    schema::Kind,
    value::Text,
};

/// What an index is called beside its plugin.
pub const FILE_NAME: &str = "terrashim.index";
/// The format's version, and the release, since another may encode the schema differently.
const MAGIC: &str = concat!("terrashim index 1, made by ", env!("CARGO_PKG_VERSION"), "\n");

/// Where a section lies, counted from the header's end.
pub type Section = Range<usize>;

#[derive(Deserialize, Serialize)]
pub struct Header {
    pub manifest: Fingerprint,
    pub schema: Section,
    pub identities: Section,
    /// The blocks that are no types.
    pub common: Vec<Excerpt>,
    pub types: BTreeMap<Text, Entry>,
}

/// The types of one name.
#[derive(Deserialize, Serialize)]
pub struct Entry {
    /// Which kinds there are of that name, in the order of `Kind::ALL`.
    pub kinds: [bool; Kind::ALL.len()],
    /// Their excerpts, in msgpack.
    pub excerpts: Section,
}

/// The name, length and CRC-32 of each of a manifest's files.
#[derive(Deserialize, Serialize, PartialEq)]
pub struct Fingerprint(Vec<(String, u64, u32)>);

impl Fingerprint {
    pub fn of(folder: &Path) -> Result<Fingerprint> {
        let mut files = Vec::new();
        let layers = OVERRIDE_FILES.iter().map(|file| folder.join(file)).filter(|p| p.is_file());
        let first = folder.join(manifest::FILE_NAME);
        for path in [first].into_iter().chain(Source::parts(folder)?).chain(layers) {
            let (length, checksum) = measure(File::open(&path)?)?;
            let name = path.strip_prefix(folder)?.to_string_lossy().replace('\\', "/");
            files.push((name, length, checksum));
        }
        Ok(Fingerprint(files))
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|(_, length, _)| length).sum()
    }
}

/// The length and the CRC-32 of what is left to read. It is never all in memory.
fn measure(reader: impl Read) -> io::Result<(u64, u32)> {
    let mut reader = BufReader::with_capacity(64 << 10, reader);
    let (mut length, mut checksum) = (0, crc32fast::Hasher::new());
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok((length, checksum.finalize()));
        }
        checksum.update(chunk);
        let read = chunk.len();
        length += read as u64;
        reader.consume(read);
    }
}

pub fn write(out: &mut impl Write, header: &Header, sections: &[u8]) -> Result<()> {
    let header = rmp_serde::to_vec(header)?;
    let parts = [&u32::try_from(header.len())?.to_le_bytes()[..], &header, sections];
    let mut checksum = crc32fast::Hasher::new();
    parts.iter().for_each(|part| checksum.update(part));
    out.write_all(MAGIC.as_bytes())?;
    out.write_all(&checksum.finalize().to_le_bytes())?;
    Ok(parts.iter().try_for_each(|part| out.write_all(part))?)
}

/// An index that was whole and current when it was opened.
///
/// It stays open, so a run goes on with the manifest that it began with, whatever is edited.
pub struct Index {
    pub header: Header,
    file: Mutex<File>,
    sections_start: u64,
}

impl Index {
    /// Opens the index at `path`, if it is that of the manifest in `folder`.
    pub fn open(path: &Path, folder: &Path) -> Result<Index> {
        let mut file = File::open(path)?;
        ensure!(read(&mut file, MAGIC.len())? == MAGIC.as_bytes(), "another release made it");
        let checksum = read_number(&mut file)?;
        let checked_from = file.stream_position()?;
        ensure!(measure(&mut file)?.1 == checksum, "it is damaged");

        file.seek(SeekFrom::Start(checked_from))?;
        let length = read_number(&mut file)?;
        let header: Header = rmp_serde::from_slice(&read(&mut file, length as usize)?)?;
        ensure!(header.manifest == Fingerprint::of(folder)?, "the manifest has changed");
        Ok(Index { header, sections_start: file.stream_position()?, file: Mutex::new(file) })
    }

    pub fn section(&self, section: &Section) -> io::Result<Vec<u8>> {
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(self.sections_start.saturating_add(section.start as u64)))?;
        read(&mut file, section.len())
    }
}

fn read(file: &mut File, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length)?;
    file.take(length as u64).read_to_end(&mut bytes)?;
    if bytes.len() == length { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn read_number(file: &mut File) -> io::Result<u32> {
    let mut bytes = [0; 4];
    file.read_exact(&mut bytes)?;
    Ok(u32::from_le_bytes(bytes))
}
