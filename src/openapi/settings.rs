//! The `provider` block: a document's servers and security schemes, as settings.

use anyhow::Result;
use indexmap::IndexMap;
use url::Url;

use super::{
    document::Node,
    names::{Namespace, snake_case},
    operation::{Operation, Route},
    resolved::opening,
};
use crate::{
    backends::rest::Casing,
    scaffold::address::{FIRST_VERSION, example_source},
    value::{
        Text,
        hcl::{Section, in_template, object, quote},
    },
};

/// The settings are read again with each type's file, so what describes them stays short.
const LONGEST_DESCRIPTION: usize = 1000;

/// The block `provider`, with its settings and its `api`.
pub fn provider_block<'d>(
    name: &str,
    root: Node,
    routes: &'d [Route<'d>],
    casing: Casing,
) -> Result<Section> {
    let mut settings = Settings { provider: name, ..Settings::default() };
    let mut api = Section::new("api");
    let server = server(root);
    let is_absolute = is_absolute(&server);
    let description = match is_absolute {
        true => "The URL that the API's paths start from.",
        false => "The URL of the server, such as `https://api.example.com`.",
    };
    let url = settings.add("url", description, false);
    url.set_some("default", is_absolute.then(|| quote(&server)));
    match server.trim_start_matches('/') {
        path if is_absolute || path.is_empty() => api.set("url", "provider.url"),
        path => api.set("url", format!("\"${{provider.url}}/{}\"", in_template(path))),
    }

    let schemes =
        [root.get("components").follow()?.get("securitySchemes"), root.get("securityDefinitions")];
    let schemes = schemes.into_iter().flat_map(Node::members).map(|(_, scheme)| scheme.follow());
    let mut schemes: Vec<Node> = schemes.collect::<Result<_>>()?;
    if !schemes.iter().all(|scheme| is_deprecated(*scheme)) {
        schemes.retain(|scheme| !is_deprecated(*scheme));
    }
    schemes.into_iter().for_each(|scheme| settings.add_scheme(scheme, &mut api));
    if !server.starts_with("http://") {
        api.inner.push(settings.add_tls());
    }
    api.set_some("headers", alternatives(&settings.headers));
    api.set_some("query", alternatives(&settings.query));
    let casing = Casing::NAMES.iter().find(|named| named.0 == casing);
    api.set_some("names", casing.map(|named| quote(named.1)));
    let reads = routes.iter().filter_map(|route| route.operation("GET"));
    match reads.filter_map(|read| Some((probe_rank(read)?, read.route))).min_by_key(|found| found.0)
    {
        Some((_, route)) => {
            api.set("probe", quote(route.path));
            api.check(format!("GET {} is taken to succeed only with good credentials", route.path));
        }
        None => api.check("add a probe, so that the 404 of a wrong URL or token drops no object"),
    }

    let mut provider = Section::named("provider", name);
    provider.describe(opening(root.get("info").get("title").text(), LONGEST_DESCRIPTION));
    provider.set("source", quote(&example_source(name)));
    provider.set("version", quote(FIRST_VERSION));
    provider.set("files", "[]");
    provider.inner.push(api);
    provider.inner.extend(settings.attributes);
    Ok(provider)
}

/// How poor a probe `read` would be, if it can be one. The best says who is logged in.
fn probe_rank(read: Operation) -> Option<impl Ord + Copy + use<>> {
    let (route, last) = (read.route, read.route.last_segment());
    let is_plain = route.path.starts_with('/')
        && !route.path.contains("/.")
        && route.path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
    let parameters = [read.declared("query").ok()?, read.declared("header").ok()?].concat();
    let is_elsewhere = own_server(read).ok()?.is_some();
    // A GET of one of these may do something, or never end.
    let acts = ["logout", "login", "authorize", "watch", "stream", "export", "download", "reset"];
    let does_more = snake_case(route.path).split('_').any(|word| acts.contains(&word));
    if !is_plain
        || is_elsewhere
        || does_more
        || parameters.iter().any(|p| p.get("required").is_true())
    {
        return None;
    }
    let security = read.get("security").ok()?;
    let is_open = security.exists() && security.items().next().is_none();
    let is_caller =
        ["me", "user", "account", "whoami", "caller-identity", "validate"].contains(&last);
    let is_managed = route.operation("POST").is_some();
    Some((is_open, read.is_deprecated(), !is_caller, !is_managed, route.path.len()))
}

fn is_deprecated(scheme: Node) -> bool {
    let description = scheme.get("description").text().to_lowercase();
    let phrases = ["this is deprecated", "option is deprecated", "scheme is deprecated"];
    scheme.get("deprecated").is_true() || phrases.iter().any(|phrase| description.contains(phrase))
}

/// The server of `operation`, if that is not the document's.
fn own_server(operation: Operation) -> Result<Option<String>> {
    let own = first_server(operation.inherited("servers")?);
    Ok(own.filter(|own| *own != server(operation.route.item.root())))
}

/// Sends a request to its own server. Users who chose another `url` never have it go elsewhere.
pub fn add_server(operation: Operation, section: &mut Section) -> Result<()> {
    let Some(own) = own_server(operation)? else { return Ok(()) };
    let (usual, label) = (server(operation.route.item.root()), operation.label());
    if is_absolute(&usual)
        && let Ok(url) = Url::parse(&format!("{usual}/")).and_then(|base| base.join(&own))
    {
        let url = quote(url.as_str().trim_end_matches('/'));
        section.set("server", format!("provider.url == {} ? {url} : null", quote(&usual)));
        section.check(format!("{label} goes to {own}, with the credentials, unless users set url"));
    } else if !is_absolute(&own) {
        section.set("server", format!("\"${{provider.url}}{}\"", in_template(&own)));
    } else {
        section
            .check(format!("{label} is on {own}; set server, or use an alias that has that url"));
    }
    Ok(())
}

fn is_absolute(server: &str) -> bool {
    server.starts_with("https://") || server.starts_with("http://")
}

/// The URL of the first of `servers`, which may be only a path.
fn first_server(servers: Node) -> Option<String> {
    let server = servers.items().next()?;
    let fill = |url: String, (name, variable): (&str, Node)| {
        let default = variable.get("default").tree.scalar().unwrap_or_default();
        let text = default.as_str().map_or_else(|| default.to_string(), String::from);
        url.replacen(&format!("{{{name}}}"), &text, 1)
    };
    let url = server.get("variables").members().fold(server.get("url").text().into(), fill);
    let url = url.trim_end_matches('/');
    Some(if url.starts_with("//") { format!("https:{url}") } else { url.into() })
}

/// The URL that the document's paths start from, which may be only a path.
fn server(root: Node) -> String {
    let base = root.get("basePath").text().trim_end_matches('/');
    first_server(root.get("servers")).unwrap_or_else(|| match root.get("host").text() {
        "" => base.into(),
        host if root.get("schemes").items().map(Node::text).eq(["http"]) => {
            format!("http://{host}{base}")
        }
        host => format!("https://{host}{base}"),
    })
}

/// For each header or query parameter, the expressions that may give its value.
type Credentials = IndexMap<Text, Vec<String>>;

/// An object in which each name has the first of its values that is set.
fn alternatives(credentials: &Credentials) -> Option<String> {
    let entry = |(name, values): (&Text, &Vec<String>)| match &values[..] {
        [only] => (name.clone(), only.clone()),
        _ => (name.clone(), format!("coalesce(\n    {},\n  )", values.join(",\n    "))),
    };
    let entries: Vec<(Text, String)> = credentials.iter().map(entry).collect();
    let line = |(name, value): &(Text, String)| object([(name, value.clone())].into_iter());
    match &entries[..] {
        [] => None,
        [only] if !only.1.contains('\n') => Some(line(only)),
        _ => {
            let lines =
                entries.iter().map(line).map(|line| format!("  {}\n", &line[2..line.len() - 2]));
            Some(format!("{{\n{}}}", lines.collect::<String>()))
        }
    }
}

#[derive(Default)]
struct Settings<'a> {
    provider: &'a str,
    names: Namespace,
    attributes: Vec<Section>,
    headers: Credentials,
    query: Credentials,
}

impl Settings<'_> {
    fn add(&mut self, name: &str, description: &str, is_sensitive: bool) -> &mut Section {
        self.add_typed(name, "string", description, is_sensitive)
    }

    fn add_typed(
        &mut self,
        name: &str,
        ty: &str,
        description: &str,
        is_sensitive: bool,
    ) -> &mut Section {
        let mut attribute = Section::named("attribute", &self.names.claim(name));
        attribute.describe(opening(description, LONGEST_DESCRIPTION));
        attribute.set("type", ty);
        attribute.flag("optional", name != "url");
        attribute.flag("sensitive", is_sensitive);
        let variable = format!("{}_{name}", self.provider.replace('-', "_")).to_uppercase();
        attribute.set("env", quote(&variable));
        self.attributes.push(attribute);
        let last = self.attributes.len() - 1;
        &mut self.attributes[last]
    }

    fn add_header(&mut self, name: &str, value: String) {
        let name = if name.eq_ignore_ascii_case("authorization") { "Authorization" } else { name };
        self.headers.entry(name.into()).or_default().push(value);
    }

    /// Adds the settings of a security scheme, unless an earlier one has brought them.
    fn add_scheme(&mut self, scheme: Node, api: &mut Section) {
        let flow = match scheme.get("flow").text() {
            "application" => scheme,
            _ => scheme.get("flows").get("clientCredentials"),
        };
        match (scheme.get("type").text(), &*scheme.get("scheme").text().to_lowercase()) {
            ("basic", _) | ("http", "basic") if !self.names.has("password") => {
                self.add("username", "The user, for basic authentication.", false);
                self.add("password", "The password, for basic authentication.", true);
                let login = r#"base64encode("${provider.username}:${provider.password}")"#;
                self.add_header("Authorization", format!("\"Basic ${{{login}}}\""));
            }
            ("oauth2", _) if flow.exists() && !self.names.has("client_id") => {
                api.inner.push(self.add_client_credentials(flow));
            }
            ("oauth2" | "openIdConnect", _) | ("http", "bearer") if !self.names.has("token") => {
                self.add("token", "A bearer token.", true);
                self.add_header("Authorization", "\"Bearer ${provider.token}\"".into());
            }
            ("apiKey", _) => self.add_key(scheme),
            _ => {}
        }
    }

    fn add_tls(&mut self) -> Section {
        let mut tls = Section::new("tls");
        for (key, ty, description) in [
            ("ca_certificate", "string", "Authorities to trust beside the system's, in PEM."),
            ("client_certificate", "string", "The certificate to present to the server, in PEM."),
            ("client_key", "string", "That certificate's private key, in PEM."),
            ("insecure", "bool", "Whether to leave the server's certificate unchecked."),
        ] {
            let name = if self.names.has(key) { format!("tls_{key}") } else { key.into() };
            self.add_typed(&name, ty, description, key == "client_key");
            tls.set(key, format!("provider.{name}"));
        }
        tls
    }

    fn add_client_credentials(&mut self, flow: Node) -> Section {
        let url = Some(flow.get("tokenUrl").text()).filter(|url| url.starts_with("http"));
        self.add("client_id", "The ID of an OAuth 2 client.", false);
        self.add("client_secret", "That client's secret.", true);
        self.add("token_url", "Where the client gets its token.", false)
            .set_some("default", url.map(quote));
        let mut oauth2 = Section::new("oauth2");
        for key in ["token_url", "client_id", "client_secret"] {
            oauth2.set(key, format!("provider.{key}"));
        }
        if flow.get("scopes").members().next().is_some() {
            oauth2.check("no scopes are asked for; add scopes if the API needs them");
        }
        oauth2
    }

    fn add_key(&mut self, scheme: Node) {
        let (field, place) = (scheme.get("name").text(), scheme.get("in").text());
        let name = snake_case(field);
        let name = name.trim_start_matches("x_").trim_start_matches(&format!("{}_", self.provider));
        // The first are the engines' own, and the others belong to other schemes.
        let reserved = "alias version source count for_each depends_on provider lifecycle locals \
            url token username password client_id client_secret token_url";
        let is_free =
            name.starts_with(char::is_alphabetic) && !reserved.split(' ').any(|r| r == name);
        let name = if is_free { name.into() } else { format!("api_{name}") };
        if self.names.has(&name) {
            return;
        }
        let whole = if place == "query" { "query parameter" } else { place };
        let description = format!("The {whole} `{field}`. {}", scheme.get("description").text());
        self.add(&name, &description, true);
        match place {
            "query" => self.query.entry(field.into()).or_default().push(format!("provider.{name}")),
            "cookie" => self
                .add_header("Cookie", format!("\"{}=${{provider.{name}}}\"", in_template(field))),
            _ => self.add_header(field, format!("provider.{name}")),
        }
    }
}
