//! Real Gitea, Vault and Meilisearch servers on loopback, each in a folder that ends with the test.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    net::{TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use tempfile::TempDir;

use super::{Run, tool};

/// The administrator that a Gitea server starts with.
pub const GITEA_ADMIN: &str = "root";
pub const GITEA_PASSWORD: &str = "made-up-Password-1";

/// A server that is killed when this is dropped.
pub struct Server {
    /// With no path, as in `http://127.0.0.1:3000`.
    pub url: String,
    /// A token that may do everything.
    pub token: String,
    /// What the paths of its API start with.
    prefix: &'static str,
    authorization: String,
    process: Child,
    folder: TempDir,
}

impl Server {
    /// Its [`token`](Self::token) is that of [`GITEA_ADMIN`].
    pub fn gitea() -> Server {
        Server::gitea_with("")
    }

    /// With further sections in its `app.ini`.
    pub fn gitea_with(sections: &str) -> Server {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let settings = include_str!("gitea.ini").to_owned() + sections;
        let settings = settings.replace("PORT_NUMBER", &port.to_string());
        fs::write(folder.path().join("app.ini"), settings).unwrap();
        let gitea = |arguments: &[&str]| {
            let mut command = program("gitea", folder.path());
            command.env("GITEA_WORK_DIR", folder.path());
            command.arg("--config").arg(folder.path().join("app.ini")).args(arguments);
            command
        };
        Run::of(&mut gitea(&["migrate"])).succeeds();
        let mut create = gitea(&["admin", "user", "create", "--admin", "--access-token"]);
        create.args(["--username", GITEA_ADMIN, "--password", GITEA_PASSWORD]);
        create.args(["--email", "root@example.com", "--must-change-password=false"]);
        let printed = Run::of(&mut create).succeeds().stdout;
        let is_token =
            |word: &&str| word.len() == 40 && word.chars().all(|c| c.is_ascii_hexdigit());
        let token = printed.split_whitespace().find(is_token).expect(&printed);
        // Only a password opens the paths that manage tokens.
        let login = BASE64_STANDARD.encode(format!("{GITEA_ADMIN}:{GITEA_PASSWORD}"));
        let web = gitea(&["web"]);
        let mut server = Server::start(web, folder, port, "/api/v1", token, "/user");
        server.authorization = format!("Basic {login}");
        server
    }

    pub fn vault() -> Server {
        let (folder, port, token) = (tempfile::tempdir().unwrap(), free_port(), "made-up-root");
        let mut vault = program("vault", folder.path());
        vault.args(["server", "-dev", "-dev-no-store-token", "-log-level=warn"]);
        vault.arg(format!("-dev-root-token-id={token}"));
        vault.arg(format!("-dev-listen-address=127.0.0.1:{port}"));
        // The last thing that a development server does is to mount `secret`.
        Server::start(vault, folder, port, "/v1", token, "/sys/mounts/secret")
    }

    pub fn meilisearch() -> Server {
        let (folder, port, key) = (tempfile::tempdir().unwrap(), free_port(), "made-up-master-key");
        let mut meilisearch = program("meilisearch", folder.path());
        meilisearch.args(["--no-analytics", "--log-level", "WARN", "--master-key", key]);
        meilisearch.args(["--http-addr", &format!("127.0.0.1:{port}")]);
        Server::start(meilisearch, folder, port, "", key, "/version")
    }

    /// Runs `command`, and waits until a GET of `ready` succeeds.
    fn start(
        mut command: Command,
        folder: TempDir,
        port: u16,
        prefix: &'static str,
        token: &str,
        ready: &str,
    ) -> Server {
        let log = File::create(folder.path().join("server.log")).unwrap();
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        let mut server = Server {
            url: format!("http://127.0.0.1:{port}"),
            token: token.into(),
            prefix,
            authorization: format!("Bearer {token}"),
            process: command.spawn().unwrap(),
            folder,
        };
        let deadline = Instant::now() + Duration::from_secs(180);
        while !matches!(server.exchange("GET", ready, &Value::Null), Ok((200, _))) {
            let is_starting = server.process.try_wait().unwrap().is_none();
            assert!(is_starting && Instant::now() < deadline, "no start:\n{}", server.log());
            thread::sleep(Duration::from_millis(100));
        }
        server
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("server.log")).unwrap()
    }

    /// The status of a GET of `path`, which leaves out the API's prefix.
    pub fn status(&self, path: &str) -> u16 {
        self.exchange("GET", path, &Value::Null).unwrap().0
    }

    /// The JSON at `path`.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, Value::Null)
    }

    /// Makes a request that must succeed, as an administrator would by hand. A null body is none.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, answer) = self.exchange(method, path, &body).unwrap();
        assert!((200..300).contains(&status), "{method} {path}: {status} {answer}");
        serde_json::from_str(&answer).unwrap_or_default()
    }

    /// HTTP/1.0, so that an answer has no chunks and ends with its connection.
    fn exchange(&self, method: &str, path: &str, body: &Value) -> io::Result<(u16, String)> {
        let (host, prefix) = (self.url.trim_start_matches("http://"), self.prefix);
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let request = format!(
            "{method} {prefix}{path} HTTP/1.0\r\nHost: {host}\r\nAuthorization: {}\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            self.authorization,
            body.len()
        );
        let (mut stream, mut answer) = (TcpStream::connect(host)?, String::new());
        stream.set_read_timeout(Some(Duration::from_secs(120)))?;
        stream.write_all(request.as_bytes())?;
        stream.read_to_string(&mut answer)?;
        let (head, body) = answer.split_once("\r\n\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
        let status = head.split(' ').nth(1).and_then(|status| status.parse().ok());
        Ok((status.ok_or(io::ErrorKind::InvalidData)?, body.into()))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// A server's program, with `folder` as its home and none of the user's settings.
fn program(name: &str, folder: &Path) -> Command {
    let program = tool(name).canonicalize().unwrap();
    // Gitea runs the git that was installed beside it.
    let path = format!("{}:/usr/bin:/bin", program.parent().unwrap().display());
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().env("PATH", path).env("HOME", folder);
    command.env("GOGC", "400");
    command
}

/// A port that is free, as is the next, which Vault takes too. These servers can't be given port 0,
/// so it lies below those that the system gives to other tests in the meantime.
fn free_port() -> u16 {
    let is_free = |port: u16| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let mut ports = std::iter::repeat_with(|| 2 * fastrand::u16(10_000..16_000));
    ports.find(|port| is_free(*port) && is_free(port + 1)).unwrap()
}
