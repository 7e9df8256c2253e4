//! A unix socket at a chosen path, closed to other users.

use std::{
    fs::{self, File, Permissions},
    io::{self, ErrorKind},
    os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, lchown},
    path::{Path, PathBuf},
    time::Duration,
};

use nix::unistd::Group;
use tokio::net::{UnixSocket, UnixStream};

use crate::protocol::net::Listener;

/// The file of a socket. Dropping it removes the file, unless another has taken its place.
struct SocketFile {
    path: PathBuf,
    inode: u64,
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        if fs::symlink_metadata(&self.path).is_ok_and(|found| found.ino() == self.inode) {
            _ = fs::remove_file(&self.path);
        }
    }
}

pub(super) async fn listen(path: &Path, group: Option<&str>, backlog: u32) -> io::Result<Listener> {
    let group = group.map(group_id).transpose()?;
    let _turn = take_turn(path).await;
    remove_if_stale(path).await?;
    let socket = UnixSocket::new_stream()?;
    socket.bind(path)?;
    let file = SocketFile { path: path.into(), inode: fs::symlink_metadata(path)?.ino() };
    // Nobody can connect before it listens, so it is never open to more than these.
    if let Some(group) = group {
        lchown(path, None, Some(group)).map_err(|error| {
            io::Error::other(format!("{error}; run as a member of the group {group}"))
        })?;
    }
    fs::set_permissions(path, Permissions::from_mode(if group.is_some() { 0o660 } else { 0o600 }))?;
    Ok(Listener::Unix { listener: socket.listen(backlog)?, _file: Box::new(file) })
}

/// A number needs no group file, which a small image lacks.
fn group_id(group: &str) -> io::Result<u32> {
    let named = || Some(Group::from_name(group).ok()??.gid.as_raw());
    let unknown = || io::Error::other(format!("there is no group {group:?}; give its number"));
    group.parse().ok().or_else(named).ok_or_else(unknown)
}

/// Locks the folder, or two sidecars that start at once could each take the other's socket for stale.
///
/// Other programs lock folders too, so it is not waited for long.
async fn take_turn(path: &Path) -> Option<File> {
    let folder = File::open(path.parent()?).ok()?;
    for _ in 0..50 {
        if folder.try_lock().is_ok() {
            return Some(folder);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    None
}

async fn remove_if_stale(path: &Path) -> io::Result<()> {
    let Ok(found) = fs::symlink_metadata(path) else { return Ok(()) };
    if !found.file_type().is_socket() {
        return Err(io::Error::other("a file that is no socket is there; choose another path"));
    }
    match UnixStream::connect(path).await {
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path),
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
        _ => Err(io::Error::other("another server is using it; stop that, or choose another path")),
    }
}
