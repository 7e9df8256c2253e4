//! The service: a folder with one file for each queue, and a journal of what was asked.

use std::{fs, io::Write, path::PathBuf};

use terrashim::{Client, Context, Dynamic, Error, Model, Result, ValidateRequest};

#[derive(Model)]
pub struct Settings {
    /// Where the queues are.
    #[tf(env = "DEMO_REGION", default = "north")]
    region: String,
}

#[derive(Model)]
pub struct Meta {
    pub module: String,
}

pub struct Service {
    pub region: String,
}

impl Client for Service {
    type Settings = Settings;

    async fn connect(Settings { region }: Settings) -> Result<Service> {
        fs::create_dir_all(&region)?;
        Ok(Service { region })
    }

    async fn validate(_: &Context, req: ValidateRequest<Settings>) -> Result<()> {
        match req.config.region() {
            Ok(region) if region == "moon" => Err(Error::new("The moon is closed").at("region")),
            _ => Ok(()),
        }
    }
}

impl Service {
    fn file(&self, name: &str) -> PathBuf {
        [&self.region, name].iter().collect()
    }

    pub fn store(&self, name: &str, queue: &impl Model) -> Result<()> {
        Ok(fs::write(self.file(name), Dynamic::new(queue).to_json())?)
    }

    pub fn find<M: Model>(&self, name: &str) -> Result<Option<M>> {
        let text = fs::read_to_string(self.file(name)).ok();
        text.map(|text| Dynamic::from_json(&text)?.to()).transpose()
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        Ok(fs::remove_file(self.file(name))?)
    }

    pub fn names(&self) -> Result<Vec<String>> {
        let names =
            fs::read_dir(&self.region)?.map(|entry| Ok(entry?.file_name().display().to_string()));
        let mut names = names.collect::<Result<Vec<_>>>()?;
        names.sort();
        Ok(names)
    }
}

pub fn journal(line: impl std::fmt::Display) -> Result<()> {
    let mut file = fs::File::options().create(true).append(true).open("journal")?;
    Ok(file.write_all(format!("{line}\n").as_bytes())?)
}
