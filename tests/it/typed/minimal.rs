use std::{fs, path::PathBuf, process::ExitCode};
use terrashim::*;
#[derive(Model)]
struct Folder {
    #[tf(replace)]
    path: PathBuf,
}
struct Folders;
impl Resource for Folders {
    type Model = Folder;
    async fn create(&self, _: &Context, req: CreateRequest<Folder>) -> Result<Folder> {
        fs::create_dir(&req.planned.path)?;
        Ok(req.planned)
    }
    async fn read(&self, _: &Context, req: ReadRequest<Folder>) -> Result<Option<Folder>> {
        let path = req.prior.path()?;
        Ok(path.try_exists()?.then_some(Folder { path }))
    }
    async fn delete(&self, _: &Context, req: DeleteRequest<Folder>) -> Result<()> {
        Ok(fs::remove_dir(req.prior.path()?)?)
    }
}
fn main() -> ExitCode {
    Provider::new("example.com/acme/disk", "0.1.0").resource("disk_folder", Folders).serve()
}
