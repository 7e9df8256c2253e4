//! A REST API on loopback. It keeps JSON objects by their paths, unless a test answers first.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex, MutexGuard},
    thread,
    time::Instant,
};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

/// The first ID that it chooses. No 64-bit float holds it.
pub const FIRST_ID: u64 = 9_007_199_254_740_993;

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    pub path: String,
    pub query: String,
    pub headers: BTreeMap<String, String>,
    pub text: String,
    pub bytes: Vec<u8>,
    /// How many requests with this method and path came before it.
    pub nth: usize,
    pub connection: usize,
    pub at: Instant,
}

impl Seen {
    /// Its method and path, as in `GET /things/1`.
    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }
}

#[derive(Default)]
pub struct Reply {
    /// With 0, the connection is closed with no answer.
    status: u16,
    headers: String,
    body: Vec<u8>,
    /// A length that the body doesn't reach before the connection is closed.
    claimed_length: Option<usize>,
    is_withheld: bool,
}

pub fn reply(status: u16, body: Value) -> Reply {
    text(status, &if body.is_null() { String::new() } else { body.to_string() })
}

pub fn text(status: u16, body: &str) -> Reply {
    bytes(status, body.as_bytes())
}

pub fn bytes(status: u16, body: &[u8]) -> Reply {
    Reply { status, body: body.into(), ..Reply::default() }
}

pub fn hang_up() -> Reply {
    Reply::default()
}

/// No answer, for as long as the client waits.
pub fn silence() -> Reply {
    Reply { is_withheld: true, ..Reply::default() }
}

impl Reply {
    pub fn header(mut self, name: &str, value: &str) -> Reply {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn claiming(self, length: usize) -> Reply {
        Reply { claimed_length: Some(length), ..self }
    }
}

#[derive(Default)]
pub struct Store {
    pub objects: BTreeMap<String, Value>,
    created: u64,
}

impl Store {
    /// What a plain API does. A POST files the object under its `key`, or else a new `id`.
    pub fn serve(&mut self, request: &Seen) -> Reply {
        let (path, mut body) = (request.path.clone(), request.json());
        let found = match request.method.as_str() {
            "GET" if path == "/me" => Some(json!({})),
            "GET" => self.objects.get(&path).cloned(),
            "POST" if body.is_object() => {
                body["id"] = json!(FIRST_ID + self.created);
                self.created += 1;
                let name = body["key"].as_str().map_or(body["id"].to_string(), String::from);
                self.objects.insert(format!("{path}/{name}"), body.clone());
                return reply(201, body);
            }
            "PUT" => {
                self.objects.insert(path, body.clone());
                Some(body)
            }
            "PATCH" => self.objects.remove(&path).map(|mut object| {
                merge(&mut object, &body);
                let parent = path.rsplit_once('/').unwrap().0;
                let renamed = body["key"].as_str().map(|key| format!("{parent}/{key}"));
                self.objects.insert(renamed.unwrap_or(path), object.clone());
                object
            }),
            "DELETE" if self.objects.remove(&path).is_some() => return text(204, ""),
            _ => None,
        };
        found.map_or(reply(404, json!({"message": "no such thing"})), |found| reply(200, found))
    }
}

fn merge(object: &mut Value, patch: &Value) {
    let (Some(members), Some(changes)) = (object.as_object_mut(), patch.as_object()) else {
        return *object = patch.clone();
    };
    for (name, change) in changes {
        match change {
            Value::Null => _ = members.remove(name),
            _ => merge(members.entry(name).or_insert(Value::Null), change),
        }
    }
}

type Behaviour = Box<dyn FnMut(&Seen, &mut Store) -> Option<Reply> + Send>;

#[derive(Default)]
pub struct State {
    pub store: Store,
    seen: Vec<Seen>,
    counts: BTreeMap<String, usize>,
    behaviour: Option<Behaviour>,
    is_stopped: bool,
}

pub struct Mock {
    pub url: String,
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn start() -> Mock {
        Mock::on(TcpListener::bind("127.0.0.1:0").unwrap(), None)
    }

    pub fn on(listener: TcpListener, tls: Option<Arc<ServerConfig>>) -> Mock {
        let port = listener.local_addr().unwrap().port();
        let url = format!("{}://127.0.0.1:{port}", if tls.is_some() { "https" } else { "http" });
        let state: Arc<Mutex<State>> = Arc::default();
        let shared = state.clone();
        thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                if shared.lock().unwrap().is_stopped {
                    return;
                }
                let (state, tls) = (shared.clone(), tls.clone());
                thread::spawn(move || match tls {
                    Some(tls) => {
                        let secured = StreamOwned::new(ServerConnection::new(tls).unwrap(), stream);
                        attend(secured, number, &state)
                    }
                    None => attend(stream, number, &state),
                });
            }
        });
        Mock { url, port, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Lets `behaviour` answer first, and forgets the requests so far.
    pub fn behave(
        &self,
        behaviour: impl FnMut(&Seen, &mut Store) -> Option<Reply> + Send + 'static,
    ) {
        self.state().behaviour = Some(Box::new(behaviour));
        self.forget();
    }

    pub fn forget(&self) {
        let mut state = self.state();
        state.seen.clear();
        state.counts.clear();
    }

    pub fn put(&self, path: &str, object: Value) {
        self.state().store.objects.insert(path.into(), object);
    }

    pub fn paths(&self) -> Vec<String> {
        self.state().store.objects.keys().cloned().collect()
    }

    /// The requests whose method and path start with `start`.
    pub fn seen(&self, start: &str) -> Vec<Seen> {
        self.state().seen.iter().filter(|seen| seen.line().starts_with(start)).cloned().collect()
    }

    #[track_caller]
    pub fn only(&self, start: &str) -> Seen {
        let seen = self.seen(start);
        assert_eq!(seen.len(), 1, "{start} in {:#?}", self.lines(""));
        seen[0].clone()
    }

    /// The method and path of each request whose path has `part`.
    pub fn lines(&self, part: &str) -> Vec<String> {
        self.seen("").iter().filter(|seen| seen.path.contains(part)).map(Seen::line).collect()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        if let Ok(mut state) = self.state.lock() {
            state.is_stopped = true;
        }
        _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn attend(stream: impl Read + Write, connection: usize, state: &Mutex<State>) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut request = receive(&mut stream, connection)?;
        let reply = {
            let State { store, seen, counts, behaviour, .. } = &mut *state.lock().unwrap();
            let count = counts.entry(request.line()).or_default();
            request.nth = *count;
            *count += 1;
            seen.push(request.clone());
            let scripted = behaviour.as_mut().and_then(|behaviour| behaviour(&request, store));
            scripted.unwrap_or_else(|| store.serve(&request))
        };
        if reply.is_withheld {
            _ = stream.fill_buf();
        }
        let Reply { status: status @ 1.., headers, body, claimed_length, .. } = reply else {
            return None;
        };
        let length = claimed_length.unwrap_or(body.len());
        let message = format!("HTTP/1.1 {status} X\r\nContent-Length: {length}\r\n{headers}\r\n");
        stream.get_mut().write_all(&[message.as_bytes(), &body].concat()).ok()?;
        stream.get_mut().flush().ok().filter(|()| claimed_length.is_none())?;
    }
}

fn receive(stream: &mut impl BufRead, connection: usize) -> Option<Seen> {
    let mut head = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = head.next()?;
    let mut headers = BTreeMap::<String, String>::new();
    for line in head {
        let (name, value) = line.split_once(':')?;
        let values = headers.entry(name.to_lowercase()).or_default();
        *values += &format!("{}{}", if values.is_empty() { "" } else { "|" }, value.trim());
    }
    let mut body = vec![0; headers.get("content-length").map_or(0, |n| n.parse().unwrap())];
    stream.read_exact(&mut body).ok()?;
    let mut words = first.split(' ');
    let (method, target) = (words.next()?.into(), words.next()?);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let (path, query, text) = (path.into(), query.into(), String::from_utf8_lossy(&body).into());
    Some(Seen {
        method,
        path,
        query,
        headers,
        text,
        bytes: body,
        nth: 0,
        connection,
        at: Instant::now(),
    })
}
