//! A folder on a mounted volume.
//!
//! Every step below the root goes through a directory handle opened without following links, so
//! a link that appears in the middle of a sweep cannot lead it elsewhere.

use std::{
    ffi::{CStr, CString},
    io::{ErrorKind, Read, Write},
    os::fd::{AsFd, OwnedFd},
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream, stream::BoxStream};
use jiff::Timestamp;
use rustix::{
    fs::{AtFlags, Dir, FileType, Mode, OFlags, mkdirat, openat, renameat, statat, unlinkat},
    io::Errno,
};
use tokio::{sync::mpsc, task::spawn_blocking};

use super::{Backend, Creation, Entry, Error, Kind, PAGE, Refusal, Result, marker::PROBE};

/// Far below any spool's layout. It bounds the open handles.
const MAX_DEPTH: usize = 32;
/// Network file systems are slow to answer, but answer many at once.
const WALKERS: usize = 4;

pub struct Folder {
    root: PathBuf,
}

impl Folder {
    pub fn open(url: &url::Url) -> Result<Self> {
        let problem = || {
            Error::Settings(format!(
                "{url} is not an absolute path; write it with three slashes, as file:///data/spool"
            ))
        };
        Ok(Self { root: url.to_file_path().map_err(|()| problem())? })
    }

    fn handle(&self) -> Result<OwnedFd> {
        match rustix::fs::open(&self.root, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()) {
            Err(Errno::NOENT) => Err(Error::Absent(self.root.display().to_string())),
            opened => Ok(opened?),
        }
    }
}

impl From<Errno> for Error {
    fn from(errno: Errno) -> Self {
        std::io::Error::from(errno).into()
    }
}

#[async_trait]
impl Backend for Folder {
    async fn prepare(&self, _: &Creation) -> Result<()> {
        Ok(std::fs::create_dir_all(&self.root)?)
    }

    async fn read(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = match openat(self.handle()?, key, flags, Mode::empty()) {
            Err(Errno::NOENT) => return Ok(None),
            opened => std::fs::File::from(opened?),
        };
        let mut content = Vec::new();
        file.take(1 << 20).read_to_end(&mut content)?;
        Ok(Some(content))
    }

    async fn write(&self, key: &str, content: Vec<u8>) -> Result<()> {
        let (folders, name) = key.rsplit_once('/').unwrap_or(("", key));
        let mut parent = self.handle()?;
        for folder in folders.split_terminator('/') {
            parent = match mkdirat(&parent, folder, Mode::from_raw_mode(0o777)) {
                Ok(()) | Err(Errno::EXIST) => enter(&parent, folder)?,
                Err(errno) => return Err(errno.into()),
            };
        }
        // Renamed into place, so that a crash leaves no half-written marker. An exclusive open follows no link.
        let draft = format!("{PROBE}draft-{:x}", Timestamp::now().as_nanosecond());
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        std::fs::File::from(openat(&parent, &draft, flags, Mode::from_raw_mode(0o666))?).write_all(&content)?;
        Ok(renameat(&parent, &draft, &parent, name)?)
    }

    fn list<'a>(&'a self, folder: &'a str) -> BoxStream<'a, Result<Vec<Entry>>> {
        let start = async move {
            let mut top = self.handle()?;
            for name in folder.split_terminator('/') {
                top = match enter(&top, name) {
                    Err(Errno::NOENT) => return Ok(stream::empty().boxed()),
                    entered => entered?,
                };
            }
            let names = std::sync::Arc::new(std::sync::Mutex::new(Dir::read_from(&top)?));
            let (pages, mut received) = mpsc::channel(WALKERS);
            for _ in 0..WALKERS {
                let (top, names) = (top.try_clone()?, names.clone());
                let mut walker = Walker { path: folder.into(), page: Vec::new(), pages: pages.clone() };
                spawn_blocking(move || {
                    let next = || names.lock().ok()?.next();
                    let walked = walker.walk(&top, std::iter::from_fn(next), 0).and_then(|()| walker.flush());
                    // If nobody listens any more, there is nobody to tell.
                    let _ = walked.map_err(|error| walker.pages.blocking_send(Err(error)));
                });
            }
            Ok::<_, Error>(stream::poll_fn(move |context| received.poll_recv(context)).boxed())
        };
        stream::once(start).try_flatten().boxed()
    }

    async fn delete(&self, entries: &[Entry]) -> Result<Vec<Refusal>> {
        let (mut trail, entries) = (Trail(vec![(String::new(), self.handle()?)]), entries.to_vec());
        let refusals = spawn_blocking(move || {
            let refusal = |(index, entry)| match trail.remove(entry) {
                Ok(()) | Err(Errno::NOENT) => None,
                Err(errno) => Some((index, errno.to_string())),
            };
            entries.iter().enumerate().filter_map(refusal).collect()
        });
        refusals.await.map_err(|error| Error::Other(error.to_string()))
    }

    /// An empty file takes no space, so this works on a full volume, where a sweep is needed most.
    async fn clock(&self, may_write: bool) -> Result<Option<Timestamp>> {
        if !may_write {
            return Ok(None);
        }
        let file = tempfile::Builder::new().prefix(PROBE).tempfile_in(&self.root)?;
        Ok(Timestamp::try_from(file.as_file().metadata()?.modified()?).ok())
    }

    async fn siblings(&self) -> Result<Vec<String>> {
        self.root.parent().map_or(Ok(Vec::new()), names_in)
    }

    async fn remove_root(&self) -> Result<()> {
        match std::fs::remove_dir(&self.root) {
            Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::DirectoryNotEmpty) => {
                Err(error.into())
            }
            _ => Ok(()),
        }
    }

    async fn release_bucket(&self, _: &str) -> Result<bool> {
        Ok(self.siblings().await?.iter().all(|name| name == "lost+found"))
    }
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    std::fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

fn enter(parent: impl AsFd, name: impl rustix::path::Arg) -> rustix::io::Result<OwnedFd> {
    openat(parent, name, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
}

struct Walker {
    path: String,
    page: Vec<Entry>,
    pages: mpsc::Sender<Result<Vec<Entry>>>,
}

impl Walker {
    fn walk(
        &mut self,
        folder: &OwnedFd,
        names: impl Iterator<Item = rustix::io::Result<rustix::fs::DirEntry>>,
        depth: usize,
    ) -> Result<()> {
        for name in names {
            let name: CString = name?.file_name().into();
            if name.as_c_str() != c"." && name.as_c_str() != c".." {
                let length = self.path.len();
                self.visit(folder, &name, depth)?;
                self.path.truncate(length);
            }
        }
        Ok(())
    }

    fn visit(&mut self, folder: &OwnedFd, name: &CStr, depth: usize) -> Result<()> {
        // The engine deletes its own files while we list them.
        let stat = match statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => return Ok(()),
            stat => stat?,
        };
        self.path += &name.to_string_lossy();
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            _ if name.to_str().is_err() => Kind::Other,
            FileType::RegularFile => Kind::File,
            FileType::Directory if depth < MAX_DEPTH => {
                self.path.push('/');
                match enter(folder, name) {
                    Err(Errno::NOENT) => return Ok(()),
                    Err(Errno::ACCESS) => Kind::Unreadable,
                    entered => {
                        let inner = entered?;
                        self.walk(&inner, Dir::new(inner.try_clone()?)?, depth + 1)?;
                        Kind::Folder
                    }
                }
            }
            _ => Kind::Other,
        };
        let size = if kind == Kind::File { stat.st_size as u64 } else { 0 };
        let modified = Timestamp::new(stat.st_mtime, stat.st_mtime_nsec as i32).unwrap_or(Timestamp::MAX);
        self.page.push(Entry { key: self.path.clone(), size, modified, kind });
        if self.page.len() == PAGE { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let page = std::mem::take(&mut self.page);
        self.pages.blocking_send(Ok(page)).map_err(|_| Error::Other("the listing was cancelled".into()))
    }
}

/// The open folders from the root down to the last entry, whose neighbours usually come next.
struct Trail(Vec<(String, OwnedFd)>);

impl Trail {
    fn remove(&mut self, entry: &Entry) -> rustix::io::Result<()> {
        let mut names = entry.key.split_terminator('/');
        let last = names.next_back().ok_or(Errno::INVAL)?;
        let mut depth = 0;
        for name in names {
            if self.0.get(depth + 1).is_none_or(|(open, _)| open != name) {
                self.0.truncate(depth + 1);
                self.0.push((name.into(), enter(&self.0[depth].1, name)?));
            }
            depth += 1;
        }
        match entry.kind {
            Kind::File => unlinkat(&self.0[depth].1, last, AtFlags::empty()),
            Kind::Folder => match unlinkat(&self.0[depth].1, last, AtFlags::REMOVEDIR) {
                Err(Errno::NOTEMPTY) => Ok(()),
                removed => removed,
            },
            _ => Err(Errno::INVAL),
        }
    }
}
