//! A manifest with no handler, beside terraform-provider-restapi, on one mock API.

use std::{
    collections::HashMap,
    env, fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{self, Command},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use nix::sys::{
    resource::{UsageWho, getrusage},
    time::TimeValLike,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    Programs,
    engines::Workspace,
    report::{Report, Unit},
};

/// The argument that makes the driver run a provider, and write down what that cost.
pub const METER: &str = "--meter";

const MANIFEST: &str = r#"
provider "bench" {
  source  = "example.com/bench/bench"
  version = "0.1.0"
  api {
    url     = provider.url
    headers = { Authorization = "Bearer ${provider.token}" }
    probe   = "/me"
  }
  attribute "url" { type = string }
  attribute "token" {
    type      = string
    sensitive = true
  }
}
resource "bench_thing" {
  path = "/things/${self.id}"
  id   = string
  attribute "name" { type = string }
  attribute "size" { type = int64 }
  attribute "enabled" { type = bool }
  attribute "tags" { type = list(string) }
}
"#;
const THING: &str =
    "name = \"thing-${count.index}\"\nsize = count.index\nenabled = true\ntags = [\"a\", \"b\"]\n";

/// What one provider's runs cost together.
struct Cost {
    cpu: f64,
    memory: f64,
    wall: f64,
    connections: usize,
}

pub fn objects(programs: &Programs, report: &mut Report) {
    let count: usize = env::var("BENCH_REST_OBJECTS").map_or(1000, |count| count.parse().unwrap());
    let ours = measure(programs, "bench", &programs.built.join("terrashim"), count, |url| {
        format!(
            "provider \"bench\" {{\nurl = {url:?}\ntoken = \"made-up\"\n}}\n\
             resource \"bench_thing\" \"x\" {{\ncount = {count}\n{THING}}}"
        )
    });
    let peer = programs.tools.join("terraform-provider-restapi");
    let go = measure(programs, "restapi", &peer, count, |url| {
        format!(
            "provider \"restapi\" {{\nuri = {url:?}\nwrite_returns_object = true\n\
             headers = {{ Authorization = \"Bearer made-up\" }}\n}}\n\
             resource \"restapi_object\" \"x\" {{\ncount = {count}\npath = \"/things\"\n\
             ignore_server_additions = true\ndata = jsonencode({{\n{THING}}})\n}}"
        )
    });
    let work = format!("{count} REST objects, against restapi");
    report.against_go(&format!("{work}: CPU"), Unit::Seconds, ours.cpu, go.cpu, 15.0);
    report.against_go(&format!("{work}: memory"), Unit::Bytes, ours.memory, go.memory, 3.0);
    let connections = format!("on {} connections, and Go on {}", ours.connections, go.connections);
    report.note(&format!("their wall time, {connections}"), ours.wall, "Go", go.wall);
}

/// Creates, refreshes and destroys the objects that `config` declares for the mock's URL.
fn measure(
    programs: &Programs,
    name: &str,
    provider: &Path,
    count: usize,
    config: impl Fn(&str) -> String,
) -> Cost {
    let api = Arc::new(Mutex::new(Api::default()));
    let shared = api.clone();
    let (url, connections) =
        serve(move |method, path, body| shared.lock().unwrap().answer(method, path, body));
    let metered = Metered::new(programs, name, provider, MANIFEST);
    let workspace = &metered.workspace;
    workspace.write("main.tf", &config(&url));
    let mut wall = workspace.apply().wall;
    assert_eq!(api.lock().unwrap().things.len(), count);
    wall += workspace.plan_nothing().wall;
    wall += workspace.run(&["destroy", "-auto-approve", "-refresh=false"]).wall;
    let api = api.lock().unwrap();
    assert!(api.things.is_empty() && api.reads >= count);

    let (cpu, memory) = metered.cost();
    Cost { cpu, memory, wall, connections: connections.load(Relaxed) }
}

/// A workspace whose provider's runs are measured.
pub struct Metered {
    pub workspace: Workspace,
    folder: TempDir,
}

impl Metered {
    pub fn new(programs: &Programs, name: &str, provider: &Path, manifest: &str) -> Metered {
        let folder = tempfile::tempdir().unwrap();
        let [metered, costs] = ["metered", "costs"].map(|file| folder.path().join(file));
        let driver = env::current_exe().unwrap();
        let script = format!(
            "#!/bin/sh\nTERRASHIM_PROVIDER_DIR={:?} TF_LOG_PROVIDER_RESTAPI=off \
         exec {driver:?} {METER} {costs:?} {provider:?}\n",
            folder.path()
        );
        fs::write(folder.path().join("provider.hcl"), manifest).unwrap();
        fs::write(&metered, script).unwrap();
        fs::set_permissions(&metered, fs::Permissions::from_mode(0o755)).unwrap();

        let source = format!("example.com/bench/{name}");
        Metered {
            workspace: Workspace::new(programs.tools.join("tofu"), &source, &metered),
            folder,
        }
    }

    /// The CPU seconds of all runs so far, and the peak bytes of any.
    pub fn cost(&self) -> (f64, f64) {
        let costs = fs::read_to_string(self.folder.path().join("costs")).unwrap();
        let costs = costs.lines().map(|line| serde_json::from_str::<[f64; 2]>(line).unwrap());
        costs.fold((0.0, 0.0), |(all, most), [cpu, memory]| (all + cpu, memory.max(most)))
    }
}

/// Runs `provider` for the engine, and adds its CPU seconds and its peak bytes to the file `costs`.
pub fn meter(costs: &str, provider: &str) -> ! {
    let status = Command::new(provider).status().unwrap();
    let used = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    let cpu = (used.user_time() + used.system_time()).num_microseconds() as f64 / 1e6;
    let mut file = fs::OpenOptions::new().create(true).append(true).open(costs).unwrap();
    file.write_all(format!("{}\n", json!([cpu, used.max_rss() * 1024])).as_bytes()).unwrap();
    process::exit(status.code().unwrap_or(1))
}

#[derive(Default)]
struct Api {
    things: HashMap<String, String>,
    created: usize,
    reads: usize,
}

/// Serves what `answer` gives for a method, a path and a body, or 404. It counts connections.
pub fn serve(
    answer: impl Fn(&str, &str, &[u8]) -> Option<String> + Send + Sync + 'static,
) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (answer, connections) = (Arc::new(answer), Arc::new(AtomicUsize::new(0)));
    let counted = connections.clone();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            counted.fetch_add(1, Relaxed);
            let answer = answer.clone();
            thread::spawn(move || attend(stream, &*answer));
        }
    });
    (url, connections)
}

fn attend(stream: TcpStream, answer: &impl Fn(&str, &str, &[u8]) -> Option<String>) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let lines = stream.by_ref().lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let length =
            |line: &String| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok();
        let mut body = vec![0; head.iter().find_map(length).unwrap_or(0)];
        stream.read_exact(&mut body).ok()?;
        let mut words = head.first()?.split(' ');
        let answer = answer(words.next()?, words.next()?, &body);
        let (status, body) = answer.map_or((404, String::new()), |body| (200, body));
        let response = format!(
            "HTTP/1.1 {status} X\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.get_mut().write_all(response.as_bytes()).ok()?;
    }
}

impl Api {
    fn answer(&mut self, method: &str, path: &str, body: &[u8]) -> Option<String> {
        match method {
            "POST" => {
                self.created += 1;
                let mut thing: Value = serde_json::from_slice(body).ok()?;
                thing["id"] = self.created.to_string().into();
                self.things.insert(format!("{path}/{}", self.created), thing.to_string());
                Some(thing.to_string())
            }
            "GET" => {
                self.reads += 1;
                self.things.get(path).cloned()
            }
            "DELETE" => self.things.remove(path).map(|_| "{}".into()),
            _ => None,
        }
    }
}
